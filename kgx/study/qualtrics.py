"""Qualtrics's Advanced TXT format.

It has no logic, so one survey for everyone takes its stimuli from a contact list's fields. Where contact
lists are not at hand, each participant also has a survey with the stimuli written in.
"""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from kgx.export import csv_bytes
from kgx.study.forms import Form, Survey
from kgx.study.survey_html import inert, paragraphs, pieces, stimulus


def files(survey: Survey, forms: Sequence[Form]) -> Iterator[tuple[str, bytes]]:
    filled = [pieces(survey, form) for form in forms]
    longest = max(forms, key=lambda form: len(form.items))
    fields = {name: f"${{e://Field/{name}}}" for name in pieces(survey, longest)}
    yield "survey.txt", _text(survey, longest, fields, ["code", *fields])
    # Links can be made without sending mail, so the addresses are of a domain that is reserved for examples.
    contacts = [
        {"Email": f"{form.code.lower()}@example.org", "ExternalDataReference": form.code, "code": form.code}
        | {name: str(own.get(name, "")) for name in fields}
        for form, own in zip(forms, filled, strict=True)
    ]
    yield "contacts.csv", csv_bytes(pd.DataFrame(contacts))
    for form, own in zip(forms, filled, strict=True):
        yield f"single/{form.code}.txt", _text(survey, form, own, [f"code:{form.code}"])


def _text(survey: Survey, form: Form, filling: Mapping[str, str], embedded: Sequence[str]) -> bytes:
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
            for prompt in prompts
        ]
    if text.comment:
        parts += ["[[Block:Comment]]", _question("TE:Essay", "comment", inert(text.comment))]
    return ("\n\n".join(parts) + "\n").encode()


def _question(kind: str, name: str, html: str, *choices: str) -> str:
    listed = ["[[Choices]]", *map(inert, choices)] if choices else []
    return "\n".join([f"[[Question:{kind}]]", f"[[ID:{name}]]", html, *listed])
