"""Reading answers, and deciding whose count.

They come from the questionnaire's own files, or from the CSV exports of Qualtrics and LimeSurvey.
"""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from kgx import progress
from kgx.errors import KgxError
from kgx.io.tables.cells import SAMPLE_LINES, read_cells
from kgx.io.tables.columns import Columns, plain
from kgx.io.tables.limits import ending
from kgx.study.model import Study, asked_of
from kgx.study.questionnaire import Prompt
from kgx.study.survey_html import BRACES

# What the tools call their own columns, by code and by text.
_RECORDS = {
    "response": ("responseid", "id"),
    "status": ("status", "responsetype"),
    "channel": ("distributionchannel",),
    "finished": ("finished",),
    "submitted": ("submitdate", "datesubmitted"),
    "time": ("saved", "recordeddate", "enddate", "datestamp", "datelastaction"),
    "reference": ("externalreference", "externaldatareference"),
}
_TRIALS = {"1", "2", "8", "9", "12", "17"}  # Qualtrics's codes for previews, tests and spam
_UNANSWERED = {"", "-99", "n/a", "na", "no answer"}
_UNDATED = datetime(1980, 1, 1)  # what LimeSurvey writes if it keeps no times


@dataclass(frozen=True)
class Response:
    source: str  # the file, and the place in it
    code: str
    study: str  # empty if the file does not say
    is_trial: bool
    finished: bool
    time: datetime | None
    consent: bool | None
    points: dict[str, int]  # by prompt, from 1; unanswered ones are absent
    comment: str


def read_answers(study: Study, files: Mapping[str, Path], encoding: str = "utf-8") -> list[Response]:
    """The responses in these files, which are given by the names that messages use."""
    spellings, responses = _spellings(study), list[Response]()
    shortest = min((profile.items for profile in study.profiles), key=len)
    asked = [prompt.name for page in study.prompts() for prompt in asked_of(page, shortest)]
    for done, (name, file) in enumerate(files.items()):
        progress.report("Reading answers", done / len(files))
        rows = _rows(name, file, spellings, asked, encoding)
        responses += [_response(study, source, row) for source, row in rows]
    return responses


def _spellings(study: Study) -> dict[str, tuple[str, ...]]:
    """Each column's possible headings: its code, its code and text, or its text."""
    text = study.questionnaire
    texts = {"code": text.words.code, "consent": text.words.consent, "comment": text.comment}
    texts |= {"study": study.id} | {prompt.name: prompt.text for page in study.prompts() for prompt in page}
    spellings: dict[str, tuple[str, ...]] = {
        name: (name, name + plain(words), plain(words) or name) for name, words in texts.items()
    }
    return spellings | {
        name: (*names, "".join(names), "".join(names[::-1])) for name, names in _RECORDS.items()
    }


def _places(header: Sequence[str], spellings: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Where each column is. A text that every page repeats is taken in the pages' order."""
    free: dict[str, list[int]] = {}
    for at, heading in enumerate(header):
        free.setdefault(plain(html.unescape(heading)), []).append(at)
    found = {}
    for name, headings in spellings.items():
        if places := next(filter(None, map(free.get, headings)), None):
            found[name] = places.pop(0)
    return found


def _rows(
    label: str, file: Path, spellings: Mapping[str, Sequence[str]], asked: Sequence[str], encoding: str
) -> Iterator[tuple[str, dict[str, str]]]:
    columns = Columns(spellings, required=("code", "consent"))
    grid = read_cells(file, columns, encoding).to_numpy().tolist()
    rows = [
        (line, [cell.strip() for cell in row]) for line, row in enumerate(grid, 1) if "".join(row).strip()
    ]
    candidates = [_places(row, spellings) for _, row in rows[:SAMPLE_LINES]]
    places = max(candidates, key=len, default={})
    # The questionnaire saves only what was answered, but a table has a column for everything.
    needed = ["code"] * ("reference" not in places) + ["consent", *(asked if ending(file) != ".json" else ())]
    if missing := [name for name in needed if name not in places]:
        raise KgxError(
            f"{label} does not hold answers to this study: it has no column {', '.join(missing[:4])}. "
            "Export all columns, with the question codes as headings."
        )
    header, rows = rows[candidates.index(places)][1], rows[candidates.index(places) + 1 :]
    # Qualtrics has three header rows: codes, texts and import ids. Files joined end to end repeat them all.
    import_ids = {line for line, row in rows if row[places["consent"]].startswith('{"ImportId"')}
    for line, row in rows:
        values = {name: row[at] for name, at in places.items()}
        is_heading = row == header or plain(values["consent"]) in spellings["consent"]
        is_note = sum(map(bool, row)) == 1
        if not (is_heading or is_note or import_ids & {line, line + 1}):
            place = f", response {values['response']}" if values.get("response") else f", row {line}"
            yield label + place * (len(rows) > 1), values


def _response(study: Study, source: str, row: Mapping[str, str]) -> Response:
    text = study.questionnaire

    def point(name: str, labels: Sequence[str]) -> int | None:
        """A label, or a code as the tools write it: 4 or A4."""
        typed, known = _label(row.get(name, "")), list(map(_label, labels))
        if typed in known:
            return known.index(typed) + 1
        if (code := re.fullmatch(r"a?(\d)(?:[.,]0+)?", typed)) and 1 <= int(code[1]) <= len(labels):
            return int(code[1])
        if typed in _UNANSWERED:
            return None
        raise KgxError(
            f"{source}: {row[name]!r} is not an answer to {name}. "
            f"Those are 1 to {len(labels)}, or: {', '.join(labels)}."
        )

    # A contact's reference names its study. If that is another than the survey's, so were the stimuli.
    contacts_study, _, contact = row.get("reference", "").rpartition("-")
    is_ours = re.fullmatch(r"s[0-9a-f]{10}", contacts_study)
    said = contacts_study if is_ours and contacts_study != study.id else row.get("study", "")
    # Another study's scale may differ, so its rows are not read further.
    prompts = [prompt.name for page in study.prompts() for prompt in page] if said in ("", study.id) else []
    consent = point("consent", (text.words.agree, text.words.decline)) if prompts else None
    kind = f"{row.get('status', '')} {row.get('channel', '')}"
    return Response(
        source=source,
        code=row.get("code", contact).upper(),
        study=said,
        is_trial=row.get("status") in _TRIALS or bool(re.search("preview|test|spam", kind, re.IGNORECASE)),
        finished=row.get("finished", "1").casefold() not in ("0", "false", "")
        and row.get("submitted", "yes").casefold() not in (*_UNANSWERED, "n"),
        time=_time(row.get("time") or row.get("submitted", "")),
        consent=None if consent is None else consent == 1,
        points={name: found for name in prompts if (found := point(name, text.scale))},
        comment="" if row.get("comment") == "-99" else row.get("comment", ""),
    )


def _label(text: str) -> str:
    return " ".join(html.unescape(text).translate(BRACES).casefold().split())


def _time(text: str) -> datetime | None:
    try:
        time = datetime.fromisoformat(text).replace(tzinfo=None)
    except ValueError:
        return None
    return None if time == _UNDATED else time


class Exclusion(NamedTuple):
    participant: str
    reason: str
    source: str


def passes_checks(prompts: Sequence[Sequence[Prompt]], points: Mapping[str, int]) -> bool:
    return all(points.get(one.name) == one.expected for page in prompts for one in page if one.expected)


def screen(study: Study, responses: Sequence[Response]) -> tuple[dict[str, Response], list[Exclusion]]:
    """The response that counts for each participant, by code, and the others.

    Only a participant's first complete response can count. A refusal withdraws all that came before it.
    """
    codes = {participant.code for participant in study.participants}
    prompts = study.prompts()
    checks = {prompt.name for page in prompts for prompt in page if prompt.expected}
    by_code: dict[str, list[Response]] = defaultdict(list)
    kept, excluded = {}, []
    for response in responses:
        if response.study not in ("", study.id):
            excluded.append(Exclusion(response.code, "another study", response.source))
        elif response.is_trial:
            excluded.append(Exclusion(response.code, "preview, test or spam", response.source))
        elif response.code not in codes:
            excluded.append(
                Exclusion(response.code, "unknown code" if response.code else "no code", response.source)
            )
        else:
            by_code[response.code].append(response)

    for code, own in sorted(by_code.items()):
        if all(response.time for response in own):
            own.sort(key=lambda response: response.time or datetime.min)
        refused = max((at for at, response in enumerate(own) if response.consent is False), default=-1)
        has_answered = False
        for at, response in enumerate(own):
            if at <= refused:
                reason = "consent withdrawn" if response.consent else "no consent"
            elif not response.finished:
                reason = "unfinished"
            elif not response.consent:
                reason = "no consent"
            elif not response.points.keys() - checks:
                reason = "no answers"
            elif has_answered:
                reason = "repeat"
            else:
                has_answered = True
                if passes_checks(prompts, response.points):
                    kept[code] = response
                    continue
                reason = "failed an attention check"
            excluded.append(Exclusion(code, reason, response.source))
    return kept, sorted(excluded, key=lambda exclusion: exclusion.participant)
