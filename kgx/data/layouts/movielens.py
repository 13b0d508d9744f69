"""MovieLens folders as GroupLens publishes them. Without a `kg.csv`, the genres are the graph."""

from dataclasses import replace

import pandas as pd

from kgx.data.folders import Folder
from kgx.data.id_lists import split_ids
from kgx.data.labels import movielens_title
from kgx.data.layouts import native
from kgx.data.raw import Raw
from kgx.data.settings import DataSettings
from kgx.data.tables import Table, unnamed

ONLY_GENRES = (
    "The graph holds only the films' genres. `kgx data wikidata` builds a richer one from links.csv."
)

_NO_GENRE = ("(no genres listed)", "unknown")
# The last columns of MovieLens 100K's u.item, each 0 or 1.
_FLAGS = split_ids(
    "unknown|Action|Adventure|Animation|Children's|Comedy|Crime|Documentary|Drama|Fantasy|Film-Noir|Horror|"
    "Musical|Mystery|Romance|Sci-Fi|Thriller|War|Western"
)


def read(folder: Folder, settings: DataSettings) -> Raw:
    films = native.table(folder, "items", settings)
    raw = Raw(native.interactions(folder, settings), item_labels=titles(films), kind="film")
    if "graph" not in folder.files:
        facts = native.wide_triples(_with_genre_column(films))
        raw.triples = facts[~((facts["relation"] == "genre") & facts["tail"].isin(_NO_GENRE))]
        raw.notice = ONLY_GENRES if set(facts["relation"]) == {"genre"} else ""
    native.add_graph(raw, folder, settings)
    return raw


def titles(films: Table) -> dict[str, str]:
    return {item: movielens_title(title) for item, title in native.labels(films).items()}


def _with_genre_column(films: Table) -> Table:
    frame = films.frame
    if films.name.lower() == "u.item" and len(frame.columns) > len(_FLAGS):
        flags = frame.iloc[:, -len(_FLAGS) :].eq("1").to_numpy()
        genres = ["|".join(genre for genre, on in zip(_FLAGS, row, strict=True) if on) for row in flags]
        frame = frame[list(films.columns.values())].assign(genre=pd.Series(genres, frame.index, dtype=str))
    names = {name: "genre" for name in frame.columns if name.lower() in ("genres", unnamed(2))}
    return replace(films, frame=frame if "genre" in frame else frame.rename(columns=names))
