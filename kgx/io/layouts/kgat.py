"""KGAT's layout: lines of numbers, in which item `n` is entity `n`."""

import re

import numpy as np
import pandas as pd

from kgx.core.arrays import Ints
from kgx.errors import KgxError
from kgx.io.labels import disambiguated, resource_name
from kgx.io.layouts import interaction_tables
from kgx.io.layouts.reader import Reader
from kgx.io.pins import published_as
from kgx.io.raw import interaction_rows
from kgx.io.tables import limits
from kgx.io.tables.columns import PARTS

_MAX_DIGITS = 18
_SAMPLE_LINES = 20_000
_EARLIEST_TIME = 100_000_000  # 1973 in seconds, and far more than any graph has entities


def read(reader: Reader) -> None:
    raw = reader.raw

    def text(role: str) -> str:
        return "".join(reader.text(role, source) for source in reader.sources(role))

    parts = {role: reader.sources(role)[0].name for role in PARTS if reader.sources(role)}
    triples = _triples(reader.sources("graph")[0].name, text("graph"))
    first = next(iter(parts))
    if not reader.verbatim and _is_a_table(text(first)):
        interaction_tables.read(reader)
    else:
        rows = []
        for role, name in parts.items():
            values, lines = _numbers(name, text(role))
            if not reader.verbatim:
                _check_no_times(name, values, lines, int(triples.max(initial=0)))
            rows.append(_interactions(values, lines, role))
        raw.interactions = pd.concat(rows, ignore_index=True)
    entities, relations, listed = (
        _names(text("entities")),
        _names(text("relations")),
        _item_names(text("items")),
    )

    heads, kinds, tails = triples.T
    codes, distinct = pd.factorize(kinds, sort=True)
    numbers = list(map(str, distinct.tolist()))
    names = disambiguated(numbers, [relations.get(number) or number for number in numbers])
    named = pd.Categorical.from_codes(codes, pd.Index(names))
    raw.triples = [pd.DataFrame({"head": heads, "relation": named, "tail": tails})]
    items = sorted(reader.used_items | listed.keys())
    raw.links = pd.DataFrame({"item": items, "entity": items})
    raw.entity_labels = {number: resource_name(name) for number, name in entities.items()}
    raw.item_labels = {item: raw.entity_labels.get(item) or listed.get(item, "") for item in items}
    if any(published_as(source.path) == "kgat-amazon-book" for source in reader.sources("relations")):
        raw.kind = "book"


def _is_a_table(text: str) -> bool:
    """Whether the lines are `user item rating time` or the like. KGAT's own give each user one line."""
    lines = list(filter(str.strip, text.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]))
    if not lines or any(len(line.split()) != len(lines[0].split()) for line in lines):
        return False
    rows = [line.split() for line in lines]
    is_timed = all(row[-1].isdecimal() and len(row[-1]) >= len(str(_EARLIEST_TIME)) for row in rows)
    users_repeat = len({row[0] for row in rows}) < len(rows)
    return not rows[0][0].isdecimal() or (len(rows[0]) > 2 and (is_timed or users_repeat))


def _check_no_times(name: str, numbers: Ints, lines: Ints, last_entity: int) -> None:
    late = np.flatnonzero(
        (numbers >= max(_EARLIEST_TIME, 100 * last_entity)) & (np.diff(lines, prepend=0) == 0)
    )
    if len(late):
        raise KgxError(
            f"{name}, line {lines[late[0]]}, has {numbers[late[0]]} among its item ids, which looks like a time. "
            "Write all lines of all parts as `user item item ...`, or all as `user item rating time`."
        )


def _numbers(name: str, text: str) -> tuple[Ints, Ints]:
    """Every number in the file, and the line that each is on."""
    limits.check_shape(name, max(text.count("\n"), text.count(" ") // 3))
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
            f"{name}, line {line}: found {fault[0][:30]!r}, where the KGAT layout has only "
            "whole numbers with spaces between them."
        )
    lines = np.flatnonzero(characters == ord("\n")).searchsorted(starts) + 1
    return (np.fromstring(text, np.int64, sep=" ") if len(starts) else lines), lines


def _interactions(numbers: Ints, lines: Ints, part: str) -> pd.DataFrame:
    is_user = np.diff(lines, prepend=0) > 0
    users = numbers[is_user][np.cumsum(is_user) - 1]
    return interaction_rows(pd.Series(users[~is_user]), pd.Series(numbers[~is_user]), part)


def _triples(name: str, text: str) -> Ints:
    if "entity_head" in text[:100]:
        raise KgxError(
            f"{name} has KGGLM's header, but i2kg_map.txt, which says which entity each item is, is missing."
        )
    numbers, lines = _numbers(name, text)
    counts = np.bincount(lines)
    if len(wrong := np.flatnonzero((counts != 0) & (counts != 3))):
        raise KgxError(
            f"{name}, line {wrong[0]}, has {counts[wrong[0]]} numbers, not head, relation and tail."
        )
    return numbers.reshape(-1, 3)


def _names(text: str) -> dict[str, str]:
    """Names by number. The number is the last field: a name may hold spaces and quotes, or be empty."""
    rows = (line.rsplit(maxsplit=1) for line in text.split("\n"))
    return {row[-1]: row[0].strip() for row in rows if len(row) == 2 and row[-1].isdecimal()}


def _item_names(text: str) -> dict[str, str]:
    """Original ids by number, from lines of `org_id remap_id freebase_id`."""
    pattern = rf"^[ \t]*(\S.*?)[ \t]+([0-9]{{1,{_MAX_DIGITS}}})(?!\S)"
    return {str(int(n)): name for name, n in re.findall(pattern, text, re.M)}
