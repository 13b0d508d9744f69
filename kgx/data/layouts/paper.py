"""The first paper's layout: headerless `train.dat` and `test.dat`, for MovieLens or Last.fm."""

import pandas as pd

from kgx.data import columns, values
from kgx.data.folders import Folder
from kgx.data.layouts import native
from kgx.data.raw import Raw
from kgx.data.settings import DataSettings
from kgx.data.tables import Table, read_table

NOT_THE_PAPERS = "This graph is not the paper's own, so figures that depend on it will not match the paper's."

_TAG_COLUMNS = {"user": ("userid",), "item": ("artistid",), "day": ("day",), "month": ("month",)}
_TAGS = columns.Columns({**_TAG_COLUMNS, "year": ("year",)}, required=(*_TAG_COLUMNS, "year"))
_FIRST_REAL_YEAR = 1980  # a few tags are dated decades before Last.fm


def read(folder: Folder, settings: DataSettings) -> Raw:
    files = folder.files

    def table(role: str, wanted: columns.Columns) -> Table:
        literal_quotes = role == "artists"
        return read_table(files[role], wanted, settings.encoding, literal_quotes=literal_quotes).require(
            wanted
        )

    parts = [
        native.interactions(table(role, columns.INTERACTIONS), role == "test", settings)
        for role in ("train", "test")
        if role in files
    ]
    raw = Raw(pd.concat(parts))
    if "graph" in files:
        raw.triples = native.triples(table("graph", columns.GRAPH))
        raw.notice = NOT_THE_PAPERS
    if "hierarchy" in files:
        raw.hierarchy = native.hierarchy(table("hierarchy", columns.HIERARCHY))
    if "movies" in files:
        raw.kind, raw.item_labels = "film", native.film_titles(table("movies", columns.ITEMS))
    if "artists" in files:
        raw.kind, raw.item_labels = "artist", native.labels(table("artists", columns.ITEMS))
    if "tags" in files and raw.interactions["time"].isna().all():
        tagged = _latest_tags(table("tags", _TAGS))
        raw.interactions = raw.interactions.drop(columns="time").merge(tagged, "left", ["user", "item"])
    return raw


def _latest_tags(tags: Table) -> pd.DataFrame:
    """Last.fm has no listening times. The user's latest tag on an artist stands in."""
    dates = pd.DataFrame({part: values.numbers(tags[part], tags.name) for part in ("year", "month", "day")})
    seconds = (pd.to_datetime(dates, errors="coerce") - pd.Timestamp(0)).dt.total_seconds()
    frame = pd.DataFrame({"user": tags["user"].array, "item": tags["item"].array, "time": seconds})
    return (
        frame[dates["year"] >= _FIRST_REAL_YEAR].groupby(["user", "item"], as_index=False, sort=False).max()
    )
