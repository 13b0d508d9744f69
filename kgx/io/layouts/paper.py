"""The first paper's layout: headerless `train.dat` and `test.dat`, for MovieLens or Last.fm."""

import pandas as pd

from kgx.io.labels import movielens_title
from kgx.io.layouts import hetrec, interaction_tables, item_tables, native
from kgx.io.layouts.reader import Reader
from kgx.io.pins import published_as

NOT_THE_PAPERS = "This graph is not the paper's own, so figures that depend on it will not match the paper's."

_FIRST_REAL_TIME = 315532800  # 1980: a few tags are dated decades before Last.fm


def read(reader: Reader) -> None:
    raw = reader.raw
    interaction_tables.read(reader)
    for source in reader.sources("items"):
        raw.kind = "artist" if source.name.lower().startswith("artists") else "film"
        items = reader.table("items", source, literal_quotes=raw.kind == "artist")
        item_tables.add_names(reader, items, str if raw.kind == "artist" else movielens_title)
    native.add_graph(reader)
    if any(not published_as(source.path) for source in reader.sources("graph")):
        raw.notices.append(NOT_THE_PAPERS)
    if raw.interactions["time"].isna().all():
        # Last.fm has no listening times. The user's latest tag on an artist stands in.
        for tags in reader.tables("tagging", hetrec.DATED_TAGS):
            tags.account.remark = "a user's latest tag on an artist gives the time of that interaction"
            times = pd.DataFrame(
                {"user": tags["user"].array, "item": tags["item"].array, "time": hetrec.times(tags)}
            )
            raw.tags = times
            latest = times[times["time"] >= _FIRST_REAL_TIME].groupby(["user", "item"], as_index=False).max()
            raw.interactions = raw.interactions.drop(columns="time").merge(latest, "left", ["user", "item"])
