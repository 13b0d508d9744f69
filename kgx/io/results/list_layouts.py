"""The layouts in which tools write ranked lists, each brought to one row for a user and an item."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from kgx.core.escaping import join_ids
from kgx.errors import KgxError
from kgx.io.results.columns import ANY_LISTS, LISTS
from kgx.io.results.list_cells import NUMBER, Entry, entries, is_bracketed
from kgx.io.tables import columns, limits
from kgx.io.tables.cells import SAMPLE_LINES, is_delimited
from kgx.io.tables.reading import Table, read_table

_TREC = ("user", "Q0", "item", "rank", "score", "run")
_TREC_LINE = re.compile(
    r"\S+\s+(Q0\s+\S+\s+\S+\s+\S+(\s+\S+)?|0\s+\S+\s+\d+\s+\S+\s+[^\W\d]\S*)", re.IGNORECASE
)
_USER_LINE = re.compile(
    r"(\S+):\s+(.*)"  # 1: 4, 3
    r'|"?([^\t,;|"\[({]*?)"?:? *(?:[\t,;|]|(?=[\[({]))\s*(.*)'  # 1,4,3 and 1 [4, 3]
    r"|(\S+)\s*(.*)"  # 1 4 3
)
_ONE_CELL = re.compile(r'"[^"]*"')
_FRACTION = re.compile(r"(?<![\w.])\d*(\.\d*[1-9]|(\.\d*)?e-)", re.IGNORECASE)
_NUMBERED = re.compile(r"(\D*)(\d+)(?:id)?")
_ADD_HEADER = "Add a header, such as user,item,rank or user,item,score, or user,item_1,item_2,…"

Listed = tuple[int, str, Sequence[Entry]]  # a line's number, its user and their list


def read_list_table(path: Path, encoding: str, chosen: Mapping[str, str] | None) -> tuple[Table, str]:
    """The file's rows of user, item, rank and score, and the name of its layout unless they stood so."""
    if not chosen and (found := _from_text(path, encoding)):
        return found
    table = read_table(path, ANY_LISTS, encoding, chosen)
    table = table.unguarded() if is_delimited(path) else table
    if table.has_header:
        return _under_header(table)
    if not chosen and len(table.frame.columns) > 3:
        if table["user"].is_unique and not is_delimited(path):
            rows = table.frame.itertuples(name=None)
            return _of_user_lines(table.name, [(line, user, join_ids(rest)) for line, user, *rest in rows])
        raise KgxError(
            f"{table.name} has {len(table.frame.columns)} columns and no header to say which is which. {_ADD_HEADER}"
        )
    return _usual(table), ""


def _usual(table: Table) -> Table:
    return replace(table, columns={name: table.columns[name] for name in LISTS.names if name in table})


def _from_text(path: Path, encoding: str) -> tuple[Table, str] | None:
    """The layouts that are no table with a header: a TREC run, a line for each user, a JSON object by user."""
    if limits.ending(path) == ".json":
        return _of_json_object(path.name, limits.read_text(path, encoding))
    if not is_delimited(path):
        return None
    text = limits.read_text(path, encoding)
    start = text.lstrip().split("\n", SAMPLE_LINES)[:SAMPLE_LINES]
    is_trec = _TREC_LINE.fullmatch(start[0].strip())
    if not is_trec and any(map(_is_header, start)):
        return None
    limits.check_shape(path.name, text.count("\n"))
    lines = ((number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip(" \t,;"))
    if is_trec:
        return _of_trec(path.name, dict(lines)), "a TREC run"
    by_user: dict[str, tuple[int, str, str]] = {}
    for number, line in lines:
        found = _USER_LINE.fullmatch(line.replace("::", "\t"))
        assert found
        user, rest = (group for group in found.groups() if group is not None)
        if user in by_user:
            return None
        by_user[user] = (number, user, rest[1:-1] if _ONE_CELL.fullmatch(rest) else rest)
    rows = list(by_user.values())
    if not any(rest for *_, rest in rows) or any(_has_loose_score(rest) for *_, rest in rows):
        return None
    return _of_user_lines(path.name, rows)


def _is_header(line: str) -> bool:
    names = re.split(r"[\[{]", line)[0]  # not the fields inside a list
    return not LISTS.guess(re.split(r"[\t,;|]|::", names) + names.split()).keys().isdisjoint(("user", "item"))


def _has_loose_score(text: str) -> bool:
    return not is_bracketed(text) and ":" not in text and bool(_FRACTION.search(text))


def _of_trec(name: str, lines: Mapping[int, str]) -> Table:
    rows = [line.split() for line in lines.values()]
    for number, row in zip(lines, rows, strict=True):
        if len(row) != len(rows[0]):
            raise KgxError(f"{name} is a TREC run, but line {number} is not: user Q0 item rank score run.")
    frame = pd.DataFrame(rows, pd.Index(list(lines)), pd.Index(_TREC[: len(rows[0])]), dtype=str)
    return Table(name, frame.drop(columns="Q0"), {column: column for column in LISTS.names})


def _of_json_object(name: str, text: str) -> tuple[Table, str] | None:
    try:
        lists = json.loads(text) if text.lstrip().startswith("{") else {}
    except (ValueError, RecursionError):
        return None  # the table reader says where, or reads it line by line
    if not lists or "user" in LISTS.guess(list(lists)):
        return None
    cells = [json.dumps(value, ensure_ascii=False) for value in lists.values()]
    listed = [
        (at, user, _entries(name, at, cell))
        for at, (user, cell) in enumerate(zip(lists, cells, strict=True), 1)
    ]
    return _long(name, listed), "a list for each user"


def _of_user_lines(name: str, rows: Sequence[tuple[int, str, str]]) -> tuple[Table, str]:
    listed = [(line, user, _entries(name, line, rest)) for line, user, rest in rows]
    if not any(is_bracketed(rest) for *_, rest in rows):
        pairs = [found for *_, found in listed if len(found) == 2 and not found[1].score]
        if len(pairs) == len(listed) and all(NUMBER.fullmatch(found[1].item) for found in pairs):
            raise KgxError(
                f"{name} has no header, and its third column could be a second item, a rank or a score. {_ADD_HEADER}"
            )
        _refuse_repeats(name, listed)
    return _long(name, listed), "a line for each user"


def _refuse_repeats(name: str, listed: Iterable[Listed]) -> None:
    """Refuse a line that repeats a value, since its values are then ratings or the like, and not items."""
    for line, _, found in listed:
        items = [entry.item for entry in found]
        while len(items) > 1 and items[-1] == items[-2]:  # padding
            items.pop()
        if len(set(items)) < len(items):
            raise KgxError(
                f"{name}, line {line}, repeats a value, so it is not one user's items. {_ADD_HEADER}"
            )


def _under_header(table: Table) -> tuple[Table, str]:
    table.require(ANY_LISTS)
    numbered = _numbered_columns(table)
    if numbered and "item" not in table:
        return _of_numbered_columns(table, numbered), "a column for each rank"
    header = table.columns.get("item") or table.columns.get("items")
    if header is None and len(table.frame.columns) == 2:
        header = next((name for name in table.frame.columns if _holds_lists(table.frame[name])), None)
    scored = [
        table.columns[name] for name in ("scores", "score") if table.columns.get(name, header) != header
    ]
    # A column named for one item, or one score, must show that it holds lists.
    doubtful = scored[:1] + ([table.columns["item"]] if "item" in table else [])
    if header and "rank" not in table and all(_holds_lists(table.frame[name]) for name in doubtful):
        return _of_list_cells(table, header, scored[:1]), "a list in one cell"
    table = replace(table, columns=table.columns | ({"item": header} if header else {}))
    return _usual(table).require(LISTS), ""


def _of_list_cells(table: Table, header: str, scored: Sequence[str]) -> Table:
    def lists_in(name: str) -> list[list[Entry]]:
        return list(map(partial(_entries, table.name), table.frame.index, table.frame[name]))

    listed: list[Listed] = list(zip(table.frame.index, table["user"], lists_in(header), strict=True))
    for name in scored:
        listed = _with_scores(
            table.name, listed, [[entry.item for entry in found] for found in lists_in(name)]
        )
    return _long(table.name, listed, _others(table, header, *scored))


def _others(table: Table, *used: str) -> list[str]:
    return [name for name in table.frame.columns if name not in (table.columns["user"], *used)]


def _holds_lists(cells: "pd.Series[str]") -> bool:
    """Whether a column's cells are lists. Only numbers count as spaced ones, since names have spaces too."""
    first = [cell for cell in cells.head(SAMPLE_LINES).tolist() if cell]
    several = re.compile(r"[-\d.:e]+([ ,;]+[-\d.:e]+)+|.*\|.*")
    listed = [(is_bracketed(cell) and cell != "[PAD]") or bool(several.fullmatch(cell)) for cell in first]
    return sum(listed) > len(first) / 2


def _numbered_columns(table: Table) -> dict[str, list[str]]:
    """Runs of headers such as item_1, item_2, … in their numbers' order, by what stands before the number."""
    runs: dict[str, dict[int, str]] = defaultdict(dict)
    for header in table.frame.columns:
        if found := _NUMBERED.fullmatch(columns.plain(header)):
            runs[found[1]][int(found[2])] = header
    return {
        stem: [run[number] for number in sorted(run)]
        for stem, run in runs.items()
        if len(run) > 1 and min(run) < 2 and max(run) - min(run) == len(run) - 1
    }


def _of_numbered_columns(table: Table, runs: Mapping[str, list[str]]) -> Table:
    scored = next((runs[stem] for stem in ("score", "rating") if stem in runs), [])
    others = [stem for stem in runs if runs[stem] is not scored]
    stems = [stem for stem in others if stem in LISTS.names["item"]] or others
    if len(stems) != 1:
        starts = " and ".join(run[0] for run in runs.values())
        raise KgxError(
            f"{table.name} does not say which of its numbered columns are items: {starts}. {_ADD_HEADER}"
        )
    rows = zip(table.frame.index, table["user"], table.frame[runs[stems[0]]].to_numpy().tolist(), strict=True)
    listed: list[Listed] = [(line, user, list(map(Entry, items))) for line, user, items in rows]
    if not stems[0]:  # bare numbers may as well head a matrix of scores
        _refuse_repeats(table.name, listed)
    if scored:
        listed = _with_scores(table.name, listed, table.frame[scored].to_numpy().tolist())
    return _long(table.name, listed, _others(table, *runs[stems[0]], *scored))


def _entries(name: str, line: int, cell: str) -> list[Entry]:
    try:
        return entries(cell)
    except ValueError as error:
        raise KgxError(f"{name}, line {line}: {error}.") from None


def _with_scores(name: str, listed: Sequence[Listed], scores: Sequence[Sequence[str]]) -> list[Listed]:
    scored: list[Listed] = []
    for (line, user, found), values in zip(listed, scores, strict=True):
        if len(values) != len(found):
            raise KgxError(f"{name}, line {line}, has {len(found)} items but {len(values)} scores.")
        scored.append(
            (line, user, [Entry(e.item, score, e.rank) for e, score in zip(found, values, strict=True)])
        )
    return scored


def _long(name: str, listed: Sequence[Listed], unused: Iterable[str] = ()) -> Table:
    """A row for each entry, with its `place` in the list. The unused columns stay, empty, to be named."""
    first: dict[str, Listed] = {}
    for one in listed:
        line, user, found = one
        if found and not user:
            raise KgxError(f"{name}, line {line}, lacks its user.")
        if first.setdefault(user, one)[2] != found:
            raise KgxError(
                f"{name} has two lists for user {user}, on lines {first[user][0]} and {line}. "
                "Give each model's lists a file of their own."
            )
    limits.check_shape(name, sum(len(found) for *_, found in listed))
    rows = [(line, user, *entry, at) for line, user, found in listed for at, entry in enumerate(found)]
    frame = (
        pd.DataFrame(rows, columns=["line", "user", *Entry._fields, "place"]).set_index("line").astype(str)
    )
    used = {column: column for column in frame.columns}
    return Table(name, frame.assign(**{header: "" for header in unused if header not in used}), used)
