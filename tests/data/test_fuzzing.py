"""Whatever a file holds, it is read or refused; and whatever a CSV writer wrote is read back."""

import csv
import io
import os
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgx.errors import KgxError
from kgx.io.dataset_statistics import statistics
from kgx.io.folders import scan
from kgx.io.manifest import Manifest
from kgx.io.results.reading import read_explanations, read_lists
from kgx.io.tables import values
from kgx.io.tables.columns import GRAPH
from kgx.io.tables.reading import read_table
from kgx.io.wikidata.building import read_ids
from tests.data import samples
from tests.data.support import read, write

fuzz = settings(
    max_examples=int(os.environ.get("KGX_FUZZ", 15)), derandomize="KGX_FUZZ" not in os.environ, deadline=None
)
PIECES = [
    *',;\t|"\n\r \\:-./0\x00\x1f\x85é٣²',
    "::",
    "1e999",
    "nan",
    "31/31/31",
    "user",
    "item",
    "9" * 25,
    "Feb",
]
EDITS = st.lists(
    st.tuples(
        st.integers(0, 10_000),
        st.integers(0, 30),
        st.sampled_from(PIECES).map(str.encode) | st.binary(max_size=2),
    ),
    min_size=1,
    max_size=5,
)
FOLDERS = {
    "native": samples.AWKWARD,
    "kgat": samples.KGAT | {"kg_final.txt": "0 0 4\n4 1 0\n1 0 4\n0 2 1\n"},
    "recbole": samples.RECBOLE,
    "films": samples.PAPER_FILMS,
    "artists": samples.PAPER_ARTISTS,
    "movielens": {
        name: samples.PAPER_FILMS[name].replace("9,9", "1,1") for name in ("ratings.csv", "movies.csv")
    },
    **{
        form: samples.FORMS[form]
        for form in ("Excel", "Parquet", "JSON", "gzip", "zip", "day first", "no header")
    },
}


def damaged(content, edits):
    content = content.encode() if isinstance(content, str) else content
    for place, length, piece in edits:
        place %= len(content) + 1
        content = content[:place] + piece + content[place + length :]
    return content


@pytest.mark.parametrize("layout", FOLDERS)
@fuzz
@given(st.data(), EDITS)
def test_a_damaged_dataset_is_read_or_refused(layout, tmp_path_factory, data, edits):
    files = FOLDERS[layout]
    name = data.draw(st.sampled_from(sorted(files)))
    folder = write(tmp_path_factory.mktemp("fuzz"), files | {name: damaged(files[name], edits)})
    with suppress(KgxError):
        dataset = read(folder)
        assert statistics(dataset).training > 0
        assert len(set(dataset.items.labels)) == len(dataset.items)
        assert dataset.train.matrix.multiply(dataset.test.matrix).nnz == 0


@fuzz
@given(EDITS)
def test_other_damaged_files_are_read_or_refused(tmp_path_factory, edits):
    content = "user,rank,item,history_items,attributes,score,imdb\n1,1,7,8|9,a,0.5,tt0000001\n1,2,8,,,,2\n"
    folder = write(tmp_path_factory.mktemp("fuzz"), {"a.csv": damaged(content, edits)})
    found = scan(folder, Manifest())
    assert [*(source.name for _, source in found.sources), *found.unread] == ["a.csv"]
    for reader in (read_lists, read_explanations, read_ids):
        with suppress(KgxError):
            assert len(reader(folder / "a.csv"))


@fuzz
@given(
    st.lists(
        st.lists(st.sampled_from([*PIECES, *"1,", "2021", "03", "T", "Z", "+", "PM"])).map("".join),
        max_size=3,
    )
)
def test_any_text_is_a_value_or_is_refused(cells):
    column = pd.Series(cells, dtype=str, name="x")
    with suppress(KgxError):
        assert len(values.numbers(column, "f")) == len(cells)
    with suppress(KgxError):
        assert not (np.abs(values.times(column, "f", "auto")) > 3e11).any()


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@fuzz
@given(
    st.lists(
        st.tuples(*[st.text('a7,;|:"\n é', min_size=1, max_size=6).map(lambda s: f"{s.strip() or 0}")] * 3),
        min_size=1,
    )
)
def test_what_a_csv_writer_wrote_is_read_back(separator, tmp_path_factory, rows):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("item", "relation", "attribute"), *rows])
    path = write(tmp_path_factory.mktemp("fuzz"), {"kg.csv": text.getvalue()}) / "kg.csv"
    assert list(read_table(path, GRAPH).frame.itertuples(index=False, name=None)) == rows
