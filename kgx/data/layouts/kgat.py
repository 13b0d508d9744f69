"""KGAT's layout: lines of numbers, in which item `n` is entity `n`."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from kgx.arrays import Ints
from kgx.data import limits
from kgx.data.folders import Folder
from kgx.data.labels import resource_name, told_apart
from kgx.data.pins import published_as
from kgx.data.raw import Raw, interaction_rows
from kgx.data.settings import DataSettings
from kgx.errors import KgxError

_MAX_DIGITS = 18


def read(folder: Folder, settings: DataSettings) -> Raw:
    files, encoding = folder.files, settings.encoding
    # valid.txt is training data: the models here set aside their own validation split.
    parts = [role for role in ("train", "valid", "test") if role in files]
    raw = Raw(pd.concat([_interactions(files[role], encoding, role) for role in parts]))
    entities, relations = (
        _names(files[role], encoding) if role in files else {} for role in ("entity_list", "relation_list")
    )
    listed = _item_names(files["item_list"], encoding) if "item_list" in files else {}

    heads, kinds, tails = _triples(files["graph"], encoding).T
    codes, distinct = pd.factorize(kinds, sort=True)
    numbers = list(map(str, distinct.tolist()))
    names = told_apart(numbers, [relations.get(number) or number for number in numbers])
    raw.triples = pd.DataFrame(
        {"head": heads, "relation": pd.Categorical.from_codes(codes, pd.Index(names)), "tail": tails}
    )
    items = np.union1d(raw.interactions["item"].unique(), np.array(list(listed), np.int64))
    raw.links = pd.DataFrame({"item": items, "entity": items})
    raw.entity_labels = {number: resource_name(name) for number, name in entities.items()}
    raw.item_labels = {item: raw.entity_labels.get(item) or listed.get(item, "") for item in map(str, items)}
    if "relation_list" in files and published_as(files["relation_list"]) == "kgat-amazon-book":
        raw.kind = "book"
    return raw


def _numbers(path: Path, encoding: str) -> tuple[Ints, Ints]:
    """Every number in the file, and the line that each is on."""
    text = limits.read_text(path, encoding)
    limits.check_shape(path.name, max(text.count("\n"), text.count(" ") // 3))
    characters = np.frombuffer(text.encode(), np.uint8)
    is_digit = (characters >= ord("0")) & (characters <= ord("9"))
    edges = np.flatnonzero(np.diff(is_digit, prepend=False, append=False))
    starts, ends = edges[::2], edges[1::2]
    is_space = (characters == ord(" ")) | (characters == ord("\t")) | (characters == ord("\n"))
    if not (is_digit | is_space).all() or (ends - starts).max(initial=0) > _MAX_DIGITS:
        fault = re.search(rf"[^0-9 \t\n][^ \t\n]*|[0-9]{{{_MAX_DIGITS + 1},}}", text)
        assert fault
        line = text.count("\n", 0, fault.start()) + 1
        raise KgxError(
            f"{path.name}, line {line}: found {fault[0][:30]!r}, where the KGAT layout has only "
            "whole numbers with spaces between them."
        )
    lines = np.flatnonzero(characters == ord("\n")).searchsorted(starts) + 1
    return (np.fromstring(text, np.int64, sep=" ") if len(starts) else lines), lines


def _interactions(path: Path, encoding: str, part: str) -> pd.DataFrame:
    numbers, lines = _numbers(path, encoding)
    is_user = np.diff(lines, prepend=0) > 0
    users = numbers[is_user][np.cumsum(is_user) - 1]
    return interaction_rows(pd.Series(users[~is_user]), pd.Series(numbers[~is_user]), part)


def _triples(path: Path, encoding: str) -> Ints:
    numbers, lines = _numbers(path, encoding)
    counts = np.bincount(lines)
    if len(wrong := np.flatnonzero((counts != 0) & (counts != 3))):
        raise KgxError(
            f"{path.name}, line {wrong[0]}, has {counts[wrong[0]]} numbers, not head, relation and tail."
        )
    return numbers.reshape(-1, 3)


def _names(path: Path, encoding: str) -> dict[str, str]:
    """Names by number. The number is the last field: a name may hold spaces and quotes, or be empty."""
    rows = (line.rsplit(maxsplit=1) for line in limits.read_text(path, encoding).split("\n"))
    return {row[-1]: row[0].strip() for row in rows if len(row) == 2 and row[-1].isdecimal()}


def _item_names(path: Path, encoding: str) -> dict[str, str]:
    """Original ids by number, from lines of `org_id remap_id freebase_id`."""
    pattern = rf"^[ \t]*(\S.*?)[ \t]+([0-9]{{1,{_MAX_DIGITS}}})(?!\S)"
    return {str(int(n)): name for name, n in re.findall(pattern, limits.read_text(path, encoding), re.M)}
