"""A file of paths is parsed once, and then read from the cache: for its lists, for its explainer, and in later runs."""

from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from kgx.io.results.path_rows import STORED
from kgx.io.results.path_strings import Stop
from kgx.io.results.reading import read_explanations
from kgx.storage import cache
from kgx.storage.cache import Record
from kgx.storage.files import content_digest, unchanged
from kgx.storage.fingerprint import fingerprint

_VERSION = 1  # raise it when `path_rows` changes, so that cached tables are not reused
_TEXTS = ("user", "item", "path")
_NO_PATH = -1  # in place of a number of stops


def cached_explanations(file: Path, encoding: str, id_lists: Path | None) -> pd.DataFrame:
    """What `read_explanations` gives. A file without paths is quick to read, and is not cached."""
    digest, of_ids = content_digest(file), id_lists and content_digest(id_lists)
    key = fingerprint(_VERSION, file.name, digest, encoding, of_ids)
    if record := cache.read("paths", key):
        return _from_record(record)
    with unchanged(file, digest):
        table = read_explanations(file, encoding, id_lists=id_lists)
    if "path" in table and of_ids == (id_lists and content_digest(id_lists)):
        cache.write("paths", key, _to_record(table))
    return table


def _to_record(table: pd.DataFrame) -> Record:
    paths, numbers = table["stops"].tolist(), dict[Stop, int]()
    stops = [numbers.setdefault(stop, len(numbers)) for path in paths for stop in path or ()]
    return {
        **{name: table[name].tolist() if name in _TEXTS else table[name].to_numpy() for name in STORED},
        "distinct_stops": list(numbers),
        "stops": np.array(stops, np.int32),
        "lengths": np.array([_NO_PATH if path is None else len(path) for path in paths], np.int32),
        "attrs": table.attrs,
    }


def _from_record(record: Record) -> pd.DataFrame:
    distinct = [Stop(*fields) for fields in record["distinct_stops"]]
    stops = map(distinct.__getitem__, record["stops"].tolist())
    paths = [None if n == _NO_PATH else tuple(islice(stops, n)) for n in record["lengths"].tolist()]
    table = pd.DataFrame({name: record[name] for name in STORED} | {"stops": pd.Series(paths, dtype=object)})
    table.attrs = record["attrs"]
    return table
