"""MovieLens folders as GroupLens publishes them, from 100K to the latest. The genres are facts."""

from dataclasses import replace

import pandas as pd

from kgx.core.escaping import split_ids
from kgx.io.labels import movielens_title
from kgx.io.layouts import item_tables, native
from kgx.io.layouts.reader import DataTable, Reader
from kgx.io.tables.limits import unpacked_name
from kgx.io.tables.reading import unnamed

ONLY_GENRES = (
    "The graph holds only the films' genres. `kgx data wikidata` builds a richer one from links.csv."
)

_NO_GENRE = ("(no genres listed)", "unknown")
# The last columns of MovieLens 100K's u.item, each 0 or 1.
_FLAGS = split_ids(
    "unknown|Action|Adventure|Animation|Children's|Comedy|Crime|Documentary|Drama|Fantasy|Film-Noir|Horror|"
    "Musical|Mystery|Romance|Sci-Fi|Thriller|War|Western"
)
_FLAG_COLUMNS = f"the last {len(_FLAGS)} columns"


def read(reader: Reader) -> None:
    raw = reader.raw
    raw.kind = "film"
    native.read(reader, _add_films)
    relations = {name for facts in raw.facts for name in facts["relation"].unique()}
    if relations == {"genre"} and not reader.sources("graph"):
        raw.notices.append(ONLY_GENRES)


def _add_films(reader: Reader, films: DataTable) -> None:
    item_tables.add_labels(reader, films, movielens_title)
    if reader.verbatim and reader.sources("graph"):
        return
    name, frame = films.name.lower(), films.frame
    if (name if reader.verbatim else unpacked_name(name)) == "u.item" and len(frame.columns) > len(_FLAGS):
        for header in frame.columns[-len(_FLAGS) :]:
            films.account.unread.pop(header, None)
        flags = frame.iloc[:, -len(_FLAGS) :].eq("1").to_numpy()
        genres = ["|".join(genre for genre, on in zip(_FLAGS, row, strict=True) if on) for row in flags]
        frame = frame[list(films.columns.values())].assign(
            **{_FLAG_COLUMNS: pd.Series(genres, frame.index, str)}
        )
    elif not films.has_header and not reader.verbatim and len(frame.columns) != 3:  # 1M and 10M have three
        return

    def relation(header: str) -> str:
        is_genres = header.lower() in ("genres", unnamed(2), _FLAG_COLUMNS) and "genre" not in frame
        return "genre" if is_genres else header

    known = len(reader.raw.facts)
    item_tables.add_facts(reader, replace(films, frame=frame), relation=relation)
    reader.raw.facts[known:] = [
        facts[~((facts["relation"] == "genre") & facts["tail"].isin(_NO_GENRE))]
        for facts in reader.raw.facts[known:]
    ]
