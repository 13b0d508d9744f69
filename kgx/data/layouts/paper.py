"""The first paper's layout: headerless `train.dat` and `test.dat`, for MovieLens or Last.fm."""

import pandas as pd

from kgx.data import values
from kgx.data.columns import Columns
from kgx.data.folders import Folder
from kgx.data.layouts import movielens, native
from kgx.data.pins import published_as
from kgx.data.raw import Raw
from kgx.data.settings import DataSettings
from kgx.data.tables import Table, read_table

NOT_THE_PAPERS = "This graph is not the paper's own, so figures that depend on it will not match the paper's."

_TAG_NAMES = {"user": ["userid"], "item": ["artistid"], "day": ["day"], "month": ["month"], "year": ["year"]}
_TAGS = Columns(_TAG_NAMES, required=tuple(_TAG_NAMES))
_FIRST_REAL_YEAR = 1980  # a few tags are dated decades before Last.fm


def read(folder: Folder, settings: DataSettings) -> Raw:
    files = folder.files
    raw = Raw(native.interactions(folder, settings))
    if "items" in files and files["items"].name.lower().startswith("artists"):
        artists = native.table(folder, "items", settings, literal_quotes=True)
        raw.kind, raw.item_labels = "artist", native.labels(artists)
    elif "items" in files:
        raw.kind, raw.item_labels = "film", movielens.titles(native.table(folder, "items", settings))
    native.add_graph(raw, folder, settings)
    if "graph" in files and not published_as(files["graph"]):
        raw.notice = NOT_THE_PAPERS
    if "tags" in files and raw.interactions["time"].isna().all():
        tagged = _latest_tags(read_table(files["tags"], _TAGS, settings.encoding).require(_TAGS))
        raw.interactions = raw.interactions.drop(columns="time").merge(tagged, "left", ["user", "item"])
    return raw


def _latest_tags(tags: Table) -> pd.DataFrame:
    """Last.fm has no listening times. The user's latest tag on an artist stands in."""
    dates = pd.DataFrame({part: values.numbers(tags[part], tags.name) for part in ("year", "month", "day")})
    dates = dates.where(dates.abs() < 10_000)
    seconds = (pd.to_datetime(dates, errors="coerce") - pd.Timestamp("1970")).dt.total_seconds()
    frame = pd.DataFrame({"user": tags["user"].array, "item": tags["item"].array, "time": seconds})
    return (
        frame[dates["year"] >= _FIRST_REAL_YEAR].groupby(["user", "item"], as_index=False, sort=False).max()
    )
