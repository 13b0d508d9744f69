"""Reading answers: the questionnaire's own files, and the CSV exports of Qualtrics and LimeSurvey."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from kgx import progress
from kgx.data.cells import SAMPLE_LINES, ending, read_cells
from kgx.data.columns import Columns, plain
from kgx.errors import KgxError
from kgx.study.model import Study

# What the tools call their own columns, by code and by text.
_RECORDS = {
    "response": ("responseid", "id"),
    "status": ("status", "responsetype"),
    "channel": ("distributionchannel",),
    "finished": ("finished",),
    "submitted": ("submitdate", "datesubmitted"),
    "time": ("saved", "recordeddate", "enddate"),
}
_TRIALS = {"1", "2", "8", "9", "12", "17"}  # Qualtrics's codes for previews, tests and spam
_UNANSWERED = {"", "-99", "n/a", "na", "no answer"}
_ENDINGS = (".json", ".csv", ".tsv", ".xlsx")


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


def answer_files(sources: Iterable[str | Path]) -> list[Path]:
    """These files, and the files of answers anywhere in these folders."""
    files: list[Path] = []
    for path in map(Path, sources):
        inside = [file for file in sorted(path.rglob("[!.~]*")) if ending(file) in _ENDINGS]
        if path.is_dir() and not inside:
            raise KgxError(f"{path} holds no files of answers, which end with {', '.join(_ENDINGS)}.")
        files += inside or [path]
    return list(dict.fromkeys(files))


def read_answers(study: Study, files: Sequence[Path], encoding: str = "utf-8") -> list[Response]:
    spellings, responses = _spellings(study), list[Response]()
    for done, file in enumerate(files):
        progress.report("Reading answers", done / len(files))
        responses += [_response(study, source, row) for source, row in _rows(file, spellings, encoding)]
    return responses


def _spellings(study: Study) -> dict[str, tuple[str, ...]]:
    """Each column's possible headings: its code, its code and text, or its text."""
    text = study.questionnaire
    texts = {"code": text.words.code, "consent": text.words.consent, "comment": text.comment}
    texts |= {"study": study.id} | {prompt.name: prompt.text for page in study.prompts() for prompt in page}
    spellings: dict[str, tuple[str, ...]] = {
        name: (name, name + plain(words), plain(words) or name) for name, words in texts.items()
    }
    spellings["code"] += ("externalreference", "externaldatareference")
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
    file: Path, spellings: Mapping[str, Sequence[str]], encoding: str
) -> Iterator[tuple[str, dict[str, str]]]:
    columns = Columns(spellings, required=("code", "consent"))
    grid = read_cells(file, columns, encoding, literal_quotes=False, limit=None).to_numpy().tolist()
    rows = [
        (line, [cell.strip() for cell in row]) for line, row in enumerate(grid, 1) if "".join(row).strip()
    ]
    candidates = [_places(row, spellings) for _, row in rows[:SAMPLE_LINES]]
    places = max(candidates, key=len, default={})
    # The questionnaire saves only what was answered, but a table has a column for everything.
    needed = [name for name in spellings if re.match(r"p\d", name) and ending(file) != ".json"]
    if missing := [name for name in ("code", "consent", *needed) if name not in places]:
        raise KgxError(
            f"{file.name} does not hold answers to this study: it has no column {', '.join(missing[:4])}. "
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
            yield file.name + place * (len(rows) > 1), values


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

    said = row.get("study", "")
    # Another study's scale may differ, so its rows are not read further.
    prompts = [prompt.name for page in study.prompts() for prompt in page] if said in ("", study.id) else []
    consent = point("consent", (text.words.agree, text.words.decline)) if prompts else None
    kind = f"{row.get('status', '')} {row.get('channel', '')}"
    return Response(
        source=source,
        code=row["code"].upper(),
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
    return " ".join(html.unescape(text).casefold().split())


def _time(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text).replace(tzinfo=None)
    except ValueError:
        return None
