"""Guessing each table's role from its header, for the files and sheets whose names don't tell it."""

import re
from contextlib import suppress
from pathlib import Path

from kgx.errors import KgxError
from kgx.io.recognition import Files, Source
from kgx.io.tables import limits, typed_files
from kgx.io.tables.cells import SAMPLE_LINES
from kgx.io.tables.columns import BY_ROLE, HIERARCHY, LINKS, PARTS, RANK, USERS, plain, words
from kgx.io.tables.reading import read_table
from kgx.storage.cache import Record

_LOG, _GRAPH, _ITEMS = (BY_ROLE[role] for role in ("interactions", "graph", "items"))
# The words in a table's name that say what it holds.
_HINTS = {
    "train": "train|training",
    "valid": "valid|validation|val|dev",
    "test": "test|testing",
    "link": "entity|link|map|mapping",
    "interactions": "ratings?|interactions?|reviews?",
    "graph": "kg|graph|triples?|facts?",
    "users": "(user|customer|member|reader)s?",
    "items": "(item|movie|film|book|product|artist|track|song|game)s?|meta|metadata|catalog(ue)?",
}


def guess_roles(folder: Path, named: Files, others: list[str]) -> Record:
    """The `files` by role, and why the rest are `unread`. Those that are `named` have their roles already."""
    taken = [name for names in named.values() for name in names]
    stems = {name.lower().partition(".")[0]: name for name in taken}
    twins = {name: twin for name in others if (twin := stems.get(name.lower().partition(".")[0]))}
    unread = {name: f"{twin} is read in its place" for name, twin in twins.items()}
    sheets = {file: _sheets(folder / file) for file in (*taken, *others) if file not in twins}
    files = {role: kept for role in named if (kept := [name for name in named[role] if not sheets[name]])}
    unread |= {name: "a hidden sheet" for book in sheets.values() for name, hidden in book.items() if hidden}
    unknown = [name for file in sheets for name in sheets[file] or [file] if name not in (*taken, *unread)]
    headers = {}
    for name in (*unknown, *_logs(files)):
        try:
            path, sheet = Source.named(folder, name)
            table = read_table(path, _LOG, encoding=None, limit=SAMPLE_LINES, sheet=sheet)
            headers[name] = list(table.frame.columns) if table.has_header else []
        except KgxError as error:
            unread[name] = str(error).rstrip(".")
    roles = {name: _role(name, headers[name]) for name in unknown if name in headers}
    _add_interactions(files, headers, roles)
    rest = [name for name in roles if not any(name in names for names in files.values())]
    key = _LOG.guess(headers.get([*_logs(files), ""][0], [])).get("item", "")
    is_alone = (
        not files.keys() & {"graph", "items"} and sum(roles[n] in ("graph", "items") for n in rest) == 1
    )
    for name in rest:
        if reason := _why_unread(name, headers[name], roles[name], files, key, is_alone):
            unread[name] = reason
        else:
            files.setdefault(roles[name], []).append(name)
    return {"files": files, "unread": unread}


def _logs(files: Files) -> list[str]:
    return files.get("interactions") or files.get("train") or []


def _sheets(path: Path) -> dict[str, bool]:
    """For a workbook of several sheets, whether each is hidden, by its name as a table."""
    with suppress(KgxError):  # reading it as one table gives the message
        if limits.ending(path) == ".xlsx" and len(found := typed_files.sheets(path, _LOG)) > 1:
            return {f"{path.name}/{title}": sheet.hidden for title, sheet in found.items()}
    return {}


def _hint(name: str) -> str:
    """The role that a sheet's name suggests, or else its file's."""
    for part in reversed(name.split("/")):
        for role, pattern in _HINTS.items():
            if any(re.fullmatch(pattern, word) for word in words(part)):
                return role
    return ""


def _role(name: str, header: list[str]) -> str:
    log, graph, hint = _LOG.guess(header), _GRAPH.guess(header), _hint(name)
    if {"user", "item"} <= log.keys():
        return "lists" if set(RANK.split()) & set(map(plain, header)) else "interactions"
    if {"relation", "attribute"} <= graph.keys():
        return "graph"
    if len(HIERARCHY.guess(header)) == 2:
        return "hierarchy"
    if len(LINKS.guess(header)) == 2 and len(header) - ("label" in graph) == 2:
        return "link"
    if "user" in log or (hint == "users" and USERS.guess(header)):
        return "users"
    if "item" in _ITEMS.guess(header):
        return "items" if "label" in graph else "graph"
    return hint if hint in ("link", "graph", "items") or (hint in PARTS and not header) else ""


def _add_interactions(files: Files, headers: dict[str, list[str]], roles: dict[str, str]) -> None:
    """Add the tables named as parts of a split to `files`, or else those that look most like interactions."""

    def score(name: str) -> tuple[bool, bool, int]:
        return roles[name] in PARTS, _hint(name) in PARTS, len(_LOG.guess(headers[name]))

    # A table with unusual headers is taken too, so that the message can ask for its columns.
    likely = [name for name in roles if roles[name] in PARTS] or [
        name
        for name in roles
        if not _logs(files)
        and "label" not in _ITEMS.guess(headers[name])
        and (not roles[name] or score(name)[1] or score(name)[2] > 1)
    ]
    parts = {_hint(name): [name] for name in sorted(likely, key=score) if _hint(name) in PARTS[1:]}
    if "interactions" not in files and "train" in parts | files:
        files.update(parts | files)
    elif "interactions" not in files and likely:
        best = [name for name in likely if score(name) == max(map(score, likely))]
        is_one_table = headers[best[0]] and all(headers[name] == headers[best[0]] for name in best)
        if len(best) == 1 or is_one_table:  # such as a sheet for each month
            files["interactions"] = best


def _why_unread(name: str, header: list[str], role: str, files: Files, key: str, is_alone: bool) -> str:
    """Why a further table can't have this role; empty if it can. `key` heads the interactions' item column."""
    if role in PARTS:
        taken = [other for part in PARTS for other in files.get(part, ())]
        return f"the interactions are in {', '.join(taken)}" if taken else "one of several that may hold them"
    if role == "lists":
        return "ranked lists, which are imported apart from the dataset"
    if not role:
        return "no column names a user or an item" if header else "it has no header to say what it holds"
    if role in ("link", "users") and role in files:
        return f"{files[role][0]} is read in its place"
    own = _ITEMS.guess(header).get("item", "") if role in ("graph", "items") else ""
    thing, wanted = (re.sub(r"id$|^parent|^item(id)?$|\d+$", "", plain(column)) for column in (own, key))
    if thing and wanted and thing != wanted:
        return f"it is about {own}, and the interactions are about {key}"
    # A bare `id` column proves nothing, since tables of authors and genres have one too.
    has_titles = plain(_ITEMS.guess(header).get("label", "name")) != "name"
    if plain(own) == "id" and not (is_alone or has_titles or _hint(name) in ("graph", "items")):
        return f"nothing says that its column {own} names items"
    return ""
