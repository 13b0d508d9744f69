import gzip
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kgx.io.tables import limits
from tests.data.samples import CLEAN, KGAT, workbook, zipped
from tests.data.support import kgx, stored_files, write

FILLER = b"1,7\n" * 6_000_000


def repeated_value():
    """A small Parquet file that is two gigabytes once every row is spelt out."""
    column = pa.DictionaryArray.from_arrays(pa.array([0] * 20_000), ["x" * 100_000])
    content = io.BytesIO()
    pq.write_table(pa.table({"user": column}), content, store_schema=False)
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("interactions.csv.gz", lambda: gzip.compress(FILLER), "300 times"),
        ("interactions.csv.zip", lambda: zipped({"a.csv": FILLER}), "300 times"),
        ("folder.zip", lambda: zipped({"interactions.csv": FILLER, "kg.csv": ""}), "300 times"),
        ("interactions.xlsx", lambda: zipped({"xl/workbook.xml": FILLER}), "300 times"),
        ("interactions.parquet", repeated_value, "1,000 MB"),
        ("folder.zip", lambda: zipped({f"{n}.csv": "" for n in range(201)}), "the limit is 200"),
        ("interactions.csv", lambda: "user,item" + ",x" * 1000, "1,002 columns"),
        ("interactions.xlsx", lambda: workbook([{1: "user", 2000: "item"}]), "2,000 columns"),
    ],
)
def test_bombs_are_refused(name, content, message, tmp_path, home):
    write(tmp_path, {name: content()})
    assert message in kgx("data", "import", tmp_path / name, status=2)
    assert not stored_files(home)


def test_a_huge_file_is_refused_unread(tmp_path, home):
    with (write(tmp_path / "big", {}) / "interactions.csv").open("wb") as file:
        file.truncate(200 * limits.MAX_BYTES)  # sparse: reading it would take minutes
    for command in (["data", "import"], ["data", "check"], ["recommend", "--dataset"]):
        assert "1,000 MB" in kgx(*command, tmp_path / "big", status=2)


@pytest.mark.parametrize("files", [{"interactions.csv": CLEAN}, KGAT])
def test_too_many_rows_are_refused(files, tmp_path, home, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 4)
    assert "rows, and the limit" in kgx("recommend", "--dataset", write(tmp_path / "data", files), status=2)


def test_swapped_columns_are_suspected_of_too_many_relations(tmp_path):
    graph = "item,relation,attribute\n" + "".join(f"7,person {n},actor\n" for n in range(10_001))
    folder = write(tmp_path, {"interactions.csv": CLEAN, "kg.csv": graph})
    assert "right way round" in kgx("data", "check", folder, status=2)
