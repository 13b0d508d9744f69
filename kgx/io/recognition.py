"""Telling a folder's layout, and what each file holds, from the names of its files alone."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from kgx.errors import KgxError
from kgx.io.tables.limits import unpacked_name

Files = dict[str, list[str]]  # names by role

TITLES = {
    "native": "native",
    "movielens": "MovieLens",
    "paper": "paper",
    "kgat": "KGAT",
    "kgglm": "KGGLM",
    "kgcn": "KGCN",
    "recbole": "RecBole",
    "hetrec": "HetRec",
}
TABLE_LAYOUTS = ("native", "movielens")  # in which the user may say what each file and column is
_RDF = r".*\.(nt|ntriples|ttl|turtle|n3|nq|trig)"

# For each layout and role, the names that its file may have, best first. `@` is any table's ending, and
# all the files that match a name with `+` in front are read.
_ENDING = r"\.(csv|tsv|txt|dat|parquet|xlsx|jsonl?)"
_USERS = {"users": ["users?@", r"u\.user"]}
_SPLIT = {"train": ["train@"], "valid": ["valid@", "validation@", "val@", "dev@"], "test": ["test@"]}
_NATIVE = {
    "interactions": ["interactions@", "ratings@", r"u\.data"],
    **_SPLIT,
    "graph": ["kg@", f"+{_RDF}"],
    "items": ["items@", "movies@", r"u\.item"],
    "hierarchy": ["hierarchy@"],
}
_PAPER = {
    "train": [r"train\.dat"],
    "test": [r"test\.dat"],
    "graph": ["kg@", "props_wikidata_movielens_small@", "props_artists_id@"],
    "items": ["movies@", "artists@"],
    "tagging": ["user_taggedartists@"],
    "hierarchy": ["hierarchy@", "props_hierarchy_wikidata_(movielens|lastfm)_small@"],
}
_KGAT = {
    "train": [r"train\.txt"],
    "valid": [r"valid\.txt", r"(val|validation|dev)\.txt"],
    "test": [r"test\.txt"],
    "graph": [r"kg_final(\.txt)?", r"kg\.txt"],
    "entities": [r"entity_list\.txt"],
    "relations": [r"relation_list\.txt"],
    "items": [r"item_list\.txt"],
}
_KGGLM = {
    "interactions": ["ratings@"],
    **_SPLIT,
    "graph": ["kg_final@", "kg@"],
    "link": ["i2kg_map@"],
    "entities": ["e_map@"],
    "relations": ["r_map@"],
    "items": ["products@"],
}
_KGCN = {
    "interactions": ["user_artists@", "bx.book.ratings@", *_NATIVE["interactions"]],
    **_SPLIT,
    "graph": ["kg@", r"+kg_part\d+@"],
    "link": ["item_index2entity_id@", "item_index2entity_id_rehashed@"],
    "items": ["artists@", "bx.books@", *_NATIVE["items"]],
    "users": [*_USERS["users"], "bx.users@"],
}
_REHASHED = {"graph": [r"+kg(_part\d+)?_rehashed@"], "link": _KGCN["link"][::-1]}
_KGCN_FINAL = {"interactions": ["ratings_final@"], "graph": ["kg_final@"]}
_HETREC = {
    "interactions": [
        "user_artists@",
        *(
            f"user_{what}{form}@"
            for what in ("ratedmovies", "taggedbookmarks")
            for form in (".timestamps", "")
        ),
    ],
    "items": ["(artists|movies|bookmarks)@"],
    "features": ["+movie_(genres|directors|actors|countries|locations)@"],
    "tagging": ["(movie|bookmark)_tags@", "user_tagged(artists|movies|bookmarks)(.timestamps)?@"],
    "tags": ["tags@"],
    "graph": _NATIVE["graph"],
    "hierarchy": _NATIVE["hierarchy"],
}
_RECBOLE = {role: [rf".*\.{end}"] for role, end in (("graph", "kg"), ("link", "link"), ("items", "item"))}
_RECBOLE_PARTS = {"train": "train(ing)?|part1", "valid": "val(id(ation)?)?|dev|part2", "test": "test|part3"}
_OWN_SPLIT = re.compile(r"([ur][1-9ab])\.(base|train|test)")

# Why files of these names are not read. An import keeps the companions with the data all the same.
_COMPANIONS = {
    r"readme.*|licen[cs]e.*": "notes or terms, which an import keeps with the data",
    r"links\.csv": "ids on other sites, which `kgx data wikidata` can build a graph from",
    r"[ur][1-9ab]\.(base|train|test)": "one of MovieLens's own splits, which data.given_split can choose",
}
_PUBLISHED = {
    r"(genome-)?tags\.(csv|dat)|genome-scores\.csv": "users' own tags or their scores, which are not facts",
    r"user_(friends|contacts).*|.*\.net": "links between users, which no method here uses",
    r"user_list\.txt": "the users' original ids, which nothing here needs",
    r"u\.(genre|info|occupation)": "a summary of the other files",
}
_NO_TABLE = r".*\.(md|rst|pdf|docx?|html?|png|jpe?g|svg|py|ipynb|sh|pl|r|tex|bib|toml|ya?ml|ini|db|bak)"


class Source(NamedTuple):
    """A file, or one sheet of a workbook."""

    path: Path
    sheet: str | None = None

    @classmethod
    def named(cls, folder: Path, name: str) -> "Source":
        file, _, sheet = name.partition("/")
        return cls(folder / file, sheet or None)

    @property
    def name(self) -> str:
        return f"{self.path.name}/{self.sheet}" if self.sheet else self.path.name


def _matches(names: Sequence[str], patterns: Sequence[str]) -> list[str]:
    # Names lose their table ending, so that the many patterns stay short and compile quickly.
    stems = {name: re.sub(f"{_ENDING}$", "/", unpacked_name(name)) for name in sorted(names, key=str.lower)}
    for pattern in patterns:
        spelt, form = (
            pattern.removeprefix("+").replace("@", "/"),
            stems.__getitem__ if "@" in pattern else unpacked_name,
        )
        if found := [name for name in stems if re.fullmatch(spelt, form(name))]:
            distinct = {unpacked_name(name): name for name in reversed(found)}  # a packed copy is not needed
            return sorted(distinct.values()) if pattern[0] == "+" else found[:1]
    return []


def _pick(names: Sequence[str], layout: Mapping[str, Sequence[str]]) -> Files:
    """A layout's files. A split and the whole that it was made from are never read together."""
    roles = {**layout, **{role: patterns for role, patterns in _USERS.items() if role not in layout}}
    files = {role: found for role in roles if (found := _matches(names, roles[role]))}
    return _one_of_whole_and_split(files)


def _one_of_whole_and_split(files: Files) -> Files:
    spare = (
        ["interactions"]
        if {"train", "test"} <= files.keys()
        else ["train", "valid"] * ("interactions" in files)
    )
    return {role: names for role, names in files.items() if role not in spare}


def complete(layout: str, files: Files) -> tuple[str, Files]:
    """The layout and its files, if none that it needs is missing."""
    joins = ", which says which entity each item is,"
    needed = {
        "kgat": {"graph": "kg_final.txt"},
        "kgglm": {"link": f"i2kg_map.txt{joins}", "graph": "kg_final.txt"},
        "kgcn": {"graph": "kg.txt (or kg_final.txt, for ratings_final.txt)"},
    }.get(layout, {})
    if layout == "kgcn" and not files.get("graph", [""])[0].lower().startswith("kg_final"):
        needed["link"] = f"item_index2entity_id.txt{joins}"
    if missing := [name for role, name in needed.items() if role not in files]:
        raise KgxError(f"These files are in the {TITLES[layout]} layout, but {missing[0]} is missing.")
    return layout, files


def recognise(names: Sequence[str], verbatim: bool = False) -> tuple[str, Files]:
    """The layout that files with these names make, and what each holds."""
    if parts := [name for name in names if unpacked_name(name).endswith(".inter")]:
        return "recbole", _recbole_parts(parts) | _pick(names, _RECBOLE | {"users": [r".*\.user", "users@"]})
    if (files := _pick(names, _KGGLM)).keys() & {"link", "entities", "relations"}:
        return complete("kgglm", files)
    rehashed, final = _matches(names, _REHASHED["graph"]), _pick(names, _KGCN_FINAL)
    files = _pick(names, _KGCN | _REHASHED if rehashed else _KGCN)
    if "interactions" in final and not files.keys() >= {"interactions", "graph", "link"}:
        final.pop("users", None)  # its ids are those from before the preprocessing
        return complete("kgcn", final)
    if "link" in files or rehashed:
        return complete("kgcn", files)
    files = _pick(names, _KGAT)
    if files.keys() & {"entities", "relations", "items"} or _matches(names, _KGAT["graph"][:1]):
        return complete("kgat", files)
    if "train" in (files := _pick(names, _PAPER)):
        return "paper", files
    files = _pick(names, _NATIVE)
    if not files.keys() & {"interactions", "train"} and "interactions" in (found := _pick(names, _HETREC)):
        return "hetrec", found
    return table_layout(files, verbatim), files


def _recbole_parts(names: list[str]) -> Files:
    files: Files = {}
    for name in names:
        ends = {role: rf"(^|[._-])({end})\.inter$" for role, end in _RECBOLE_PARTS.items()}
        roles = [role for role in ends if len(names) > 1 and re.search(ends[role], unpacked_name(name))]
        if (first := files.setdefault([*roles, "interactions"][0], [name])[0]) != name:
            raise KgxError(f"{first} and {name} belong to two datasets. Keep one in a folder.")
    if "test" not in files and "part2." in files.get("valid", [""])[0].lower():
        files["test"] = files.pop("valid")
    order = ["interactions", *_RECBOLE_PARTS]
    return _one_of_whole_and_split({role: files[role] for role in order if role in files})


def table_layout(files: Mapping[str, Sequence[str]], verbatim: bool) -> str:
    """Tables make the native layout, unless they have MovieLens's names."""
    log, items = (
        [*files.get(role, ()), ""][0].lower().partition(".")[0] for role in ("interactions", "items")
    )
    if verbatim:
        return "movielens" if (log, items) in (("ratings", "movies"), ("u", "u")) else "native"
    return "movielens" if items in ("movies", "u") else "native"


def is_rdf(name: str) -> bool:
    return bool(re.fullmatch(_RDF, unpacked_name(name)))


def own_splits(names: Sequence[str]) -> dict[str, Files]:
    """MovieLens's published splits among these files, by their names, such as `u1`."""
    splits: dict[str, Files] = {}
    for name in names:
        if found := _OWN_SPLIT.fullmatch(unpacked_name(name)):
            splits.setdefault(found[1], {})["test" if found[2] == "test" else "train"] = [name]
    return {split: files for split, files in sorted(splits.items()) if len(files) == 2}


def known_reason(name: str, layout: str) -> str:
    """Why a file is not read, if its name is enough to tell."""
    reasons = _COMPANIONS | ({} if layout == "native" else _PUBLISHED) | {_NO_TABLE: "not a table"}
    return next((why for pattern, why in reasons.items() if re.fullmatch(pattern, unpacked_name(name))), "")


def is_companion(name: str) -> bool:
    """Whether a file is worth keeping with the data even if it is not read."""
    return any(re.fullmatch(pattern, unpacked_name(name)) for pattern in _COMPANIONS)
