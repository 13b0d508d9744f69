"""Amazon's reviews and metadata, of 2014, 2018 and 2023. They are read as native tables, with these additions."""

import html
from collections.abc import Collection
from dataclasses import replace
from typing import TypeVar

from kgx.io.tables.columns import plain
from kgx.io.tables.reading import Table

TableT = TypeVar("TableT", bound=Table)

_ASIN, _REVIEWER = r"B[0-9A-Z]{9}|[0-9]{9}[0-9X]", r"A[0-9A-Z]{8,}"
NOT_FACTS = {
    **dict.fromkeys(("related", "alsobuy", "alsoview", "boughttogether", "similaritem"), "other products"),
    **dict.fromkeys(
        ("feature", "features", "details", "tech1", "tech2", "fit", "date", "subtitle"), "free text"
    ),
    **dict.fromkeys(("salesrank", "rank", "price"), "counts or measures"),
    "videos": "URLs",
}


def is_amazon(table: Table) -> bool:
    return plain(table.columns.get("item", "")) in ("asin", "parentasin")


def in_order(table: Table) -> Table:
    """The ratings, with user and item the right way round: the headerless files of 2018 start with the item."""
    if table.has_header or "item" not in table:
        return table
    if (
        table["user"].head(50).str.fullmatch(_ASIN).all()
        and table["item"].head(50).str.fullmatch(_REVIEWER).all()
    ):
        return replace(
            table, columns=table.columns | {"user": table.columns["item"], "item": table.columns["user"]}
        )
    return table


def reviewed(metadata: TableT, items: Collection[str]) -> TableT:
    """One row for each of these products, without HTML's escapes. The metadata list many that nobody reviewed."""
    frame = metadata.frame[metadata["item"].isin(items)]
    frame = frame.sort_values(list(frame.columns)).drop_duplicates(metadata.columns["item"], keep="last")
    # Inside a list, an unescaped quote would end its text.
    unescaped = frame.map(
        lambda cell: html.unescape(cell.replace("&quot;", "'") if cell[:1] in "[{" else cell)
    )
    return replace(metadata, frame=unescaped.astype(str))
