"""Qualtrics's Advanced TXT format.

It has no logic, so one survey for everyone takes its stimuli from a contact list's fields. Where contact
lists are not at hand, each participant also has a survey with the stimuli written in.
"""

from collections.abc import Iterator, Sequence

import pandas as pd

from kgx.io.tables.writing import csv_bytes
from kgx.study.forms import Form, Survey
from kgx.study.model import asked_of
from kgx.study.survey_html import Filling, inert, paragraphs, pieces, stimulus


def files(survey: Survey, forms: Sequence[Form]) -> Iterator[tuple[str, bytes]]:
    filled = [pieces(survey, form) for form in forms]
    fields: dict[str, list[str]] = {}
    for name, parts in (piece for own in filled for piece in own.items()):
        fields[name] = max(fields.get(name, []), _fields(name, parts), key=len)
    piped = {name: [f"${{e://Field/{field}}}" for field in fields[name]] for name in fields}
    names = [field for some in fields.values() for field in some]
    longest = max(forms, key=lambda form: len(form.items))
    yield "survey.txt", _text(survey, longest, piped, ["code", *names])
    contacts = [_contact(survey, form, own, names) for form, own in zip(forms, filled, strict=True)]
    yield "contacts.csv", csv_bytes(pd.DataFrame(contacts))
    for form, own in zip(forms, filled, strict=True):
        yield f"single/{form.name}.txt", _text(survey, form, own, [f"code:{form.code}"])


def _fields(name: str, parts: Sequence[str]) -> list[str]:
    """A field for each piece of a text."""
    return [name, *(f"{name}_{number}" for number in range(2, len(parts) + 1))]


def _contact(survey: Survey, form: Form, own: Filling, fields: Sequence[str]) -> dict[str, str]:
    # An institution shares one directory, where a contact replaces any other with its address or reference.
    reference = f"{survey.id}-{form.name}"
    # Links can be made without sending mail, so the addresses are of a domain that is reserved for examples.
    contact = {"Email": f"{reference.lower()}@example.org", "ExternalDataReference": reference}
    contact |= {"code": form.code, **dict.fromkeys(fields, "")}
    for name, parts in own.items():
        contact.update(zip(_fields(name, parts), map(str, parts), strict=True))
    return contact


def _text(survey: Survey, form: Form, filling: Filling, embedded: Sequence[str]) -> bytes:
    text, words = survey.text, survey.text.words
    parts = [
        "[[AdvancedFormat]]",
        "\n".join(f"[[ED:{field}]]" for field in (f"study:{survey.id}", *embedded)),
        "[[Block:Consent]]",
        _question("DB", "welcome", f"<h2>{inert(text.title)}</h2>{paragraphs(text.consent)}"),
        _question("MC:SingleAnswer:Vertical", "consent", inert(words.consent), words.agree, words.decline),
    ]
    for page, prompts in enumerate(survey.prompts, 1):
        parts += [
            f"[[Block:Page {page}]]",
            _question("DB", f"show{page}", stimulus(survey, form, page, filling)),
        ]
        parts += [
            _question("MC:SingleAnswer:Horizontal", prompt.name, inert(prompt.text), *text.scale)
            for prompt in asked_of(prompts, form.items)
        ]
    if text.comment:
        parts += ["[[Block:Comment]]", _question("TE:Essay", "comment", inert(text.comment))]
    return ("\n\n".join(parts) + "\n").encode()


def _question(kind: str, name: str, html: str, *choices: str) -> str:
    listed = ["[[Choices]]", *map(inert, choices)] if choices else []
    return "\n".join([f"[[Question:{kind}]]", f"[[ID:{name}]]", html, *listed])
