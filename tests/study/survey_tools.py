"""Stand-ins for LimeSurvey and Qualtrics, which import kgx's files, serve a participant and export answers.

LimeSurvey's behaviour is what version 6.4.2 was seen to do, and Qualtrics's is from published descriptions.
Where neither is known, a stand-in does what would be worst for a study.
"""

import csv
import html
import io
import json
import re
from html.parser import HTMLParser

from tests.study.people import csv_text

# The default theme, as far as it touches a question's text.
LIMESURVEY_THEME = """<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<style>
body { max-width: 950px; margin: 0 auto; padding: 12px; font-family: sans-serif; }
.question-text { font-size: 24px; font-weight: 600; }
b { font-weight: bolder; } .img-fluid { max-width: 100%; height: auto; } .ls-irrelevant { display: none; }
</style>"""


def shown(markup):
    """The text that a browser would show."""
    return html.unescape(re.sub("<[^>]*>", "", markup))


class _XssFilter(HTMLParser):
    """Decodes entities, and removes scripts, styles and pictures' sizes in percent."""

    def __init__(self, text):
        super().__init__()
        self.kept = []
        self.feed(re.sub(r"(?s)<(script|style).*?</\1>", "", text))
        self.close()

    def handle_starttag(self, tag, attrs):
        kept = [(name, value) for name, value in attrs if not (tag == "img" and value.endswith("%"))]
        self.kept.append(f"<{tag}" + "".join(f' {name}="{html.escape(value)}"' for name, value in kept) + ">")

    def handle_endtag(self, tag):
        self.kept.append(f"</{tag}>")

    def handle_data(self, data):
        self.kept.append(html.escape(data, quote=False))


class LimeSurvey:
    """One imported survey. An `ordinary` account's text goes through the XSS filter."""

    def __init__(self, content, ordinary=True):
        self.settings, self.groups, self.responses = {}, [], []
        for row in csv.DictReader(io.StringIO(content.decode()), delimiter="\t"):
            assert None not in row and None not in row.values(), "a row has too many or too few cells"
            row = {name: re.sub(r'^"(.*)"$', r"\1", cell) for name, cell in row.items()}  # a second time
            if ordinary:
                row["text"] = "".join(_XssFilter(row["text"]).kept)
            if row["class"] in ("S", "SL"):
                self.settings[row["name"]] = row["text"]
            elif row["class"] == "G":
                self.groups.append(row | {"questions": []})
            elif row["class"] == "Q":
                assert re.fullmatch(r"[A-Za-z][A-Za-z0-9]{0,19}", row["name"])
                assert row["name"] not in self.questions
                self.groups[-1]["questions"].append(row | {"answers": {}})
            else:
                assert row["class"] == "A" and re.fullmatch(r"[A-Za-z][A-Za-z0-9]{0,4}", row["name"])
                self.groups[-1]["questions"][-1]["answers"][row["name"]] = row["text"]
        assert len(self.questions) < 1000, "the table of responses has too many columns"

    @property
    def questions(self):
        return {one["name"]: one for group in self.groups for one in group["questions"]}

    @property
    def is_listed(self):
        """Whether the site's front page links to it, which the site's owner may have made the default."""
        return self.settings.get("listpublic") != "N"

    @staticmethod
    def _is_relevant(row, given):
        condition = re.fullmatch(r'(\w+) == "(\w+)"', row["relevance"])
        return given.get(condition[1]) == condition[2] if condition else row["relevance"] == "1"

    def source(self, given):
        """All that a browser receives. What is not relevant is only hidden, and braces are evaluated."""
        parts = [f"<h1>{self.settings['surveyls_title']}</h1>"]
        for group in self.groups:
            for one in group["questions"]:
                seen = self._is_relevant(group, given) and self._is_relevant(one, given) and not one["hidden"]
                answers = "".join(f"<label>{text}</label> " for text in one["answers"].values())
                parts.append(
                    f'<div id="{one["name"]}" class="{"" if seen else "ls-irrelevant"}" '
                    f'data-pattern="{one["validation"]}"><div class="question-text">{one["text"]}</div>{answers}</div>'
                )
        return re.sub(r"\{[^{}]*\}", "", "\n".join([*parts, self.settings["surveyls_endtext"]]))

    def answer(self, labels, when="2026-03-02 10:04:00"):
        """Store the response of someone who picks or types these, by question, and leaves the rest as it is."""
        given = {}
        for group in (group for group in self.groups if self._is_relevant(group, given)):
            for one in (one for one in group["questions"] if self._is_relevant(one, given)):
                typed = one["text"] if one["type/scale"] == "*" else labels.get(one["name"], one["default"])
                if one["answers"]:
                    typed = list(one["answers"])[typed - 1]
                assert typed or one["mandatory"] != "Y"
                assert re.search(one["validation"].strip("/"), typed)
                given[one["name"]] = typed
        self.responses.append(
            (when if self.settings.get("datestamp") == "Y" else "1980-01-01 00:00:00", given)
        )

    def export(self, full_texts=False):
        def cell(one, code):
            return shown(one["answers"][code]) if full_texts and one["answers"] and code else code

        columns = list(self.questions.values())
        header = ["Response ID", "Date submitted"] if full_texts else ["id", "submitdate"]
        header += [shown(one["text"]) if full_texts else one["name"] for one in columns]
        rows = [
            [number, when, *(cell(one, given.get(one["name"], "")) for one in columns)]
            for number, (when, given) in enumerate(self.responses, 1)
        ]
        return "\ufeff" + csv_text([header, *rows], quoting=csv.QUOTE_ALL)


class Directory:
    """An institution's Qualtrics contacts, with its merge rules on."""

    def __init__(self):
        self.contacts = []

    def upload(self, content):
        """The contacts of this list, by code. One with a known address or reference overwrites that contact."""
        listed = {}
        for row in csv.DictReader(io.StringIO(content.decode())):
            fields = {name: value.strip()[:1024] for name, value in row.items()}
            keys = ("Email", "ExternalDataReference")
            known = [one for one in self.contacts if any(one[k].lower() == fields[k].lower() for k in keys)]
            self.contacts += [] if known else [fields]
            listed[row["code"]] = known[0] if known else fields
            listed[row["code"]].update(fields)
        return listed


class Qualtrics:
    """One survey, imported from the Advanced TXT format."""

    def __init__(self, content):
        lines = content.decode().splitlines()
        assert lines[0] == "[[AdvancedFormat]]"
        self.fields, self.questions, self.responses = {}, {}, []
        question, part = None, "text"
        for line in filter(None, lines[1:]):
            if "[[" not in line:
                question[part].append(line)
                continue
            tag, *values = re.fullmatch(r"\[\[([\w: ]+)\]\]", line)[1].split(":")
            assert tag in ("ED", "Block", "Question", "ID", "Choices")
            if tag == "ED":
                self.fields[values[0]] = values[1] if values[1:] else None
            elif tag == "ID":
                question, part = self.questions.setdefault(values[0], {"text": [], "choices": []}), "text"
            elif tag == "Choices":
                part = "choices"

    def _embedded(self, contact):
        return {name: contact.get(name, "") if own is None else own for name, own in self.fields.items()}

    def source(self, contact):
        """All that the browser of this contact receives."""
        fields = self._embedded(contact)
        page = "\n".join(line for one in self.questions.values() for line in (*one["text"], *one["choices"]))
        return re.sub(r"\$\{(?:e://Field/)?([^}]*)\}", lambda piped: fields.get(piped[1], ""), page)

    def answer(self, labels, contact):
        self.responses.append((contact.get("ExternalDataReference", ""), labels, self._embedded(contact)))

    def export(self, full_texts=False):
        asked = {name: one for name, one in self.questions.items() if one["choices"] or name == "comment"}

        def cell(name, point):
            return (
                shown(asked[name]["choices"][point - 1]) if full_texts and asked[name]["choices"] else point
            )

        header = ["Status", "Finished", "ResponseId", "ExternalReference", *asked, *self.fields]
        texts = [shown(asked[name]["text"][0]) if name in asked else name for name in header]
        rows = [
            [0, 1, f"R_{number}", reference]
            + [cell(name, labels[name]) if name in labels else "" for name in asked]
            + list(fields.values())
            for number, (reference, labels, fields) in enumerate(self.responses)
        ]
        return csv_text([header, texts, [json.dumps({"ImportId": name}) for name in header], *rows])
