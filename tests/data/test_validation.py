"""The rows of a validation file: part of the training data by default, and always known apart."""

import pytest

from kgx.io import exporting
from tests.data.support import pairs, read, write

FILES = {
    "train.csv": "user,item\nann,1\nann,2\nbob,1\n",
    "valid.csv": "user,item\nann,3\nbob,2\nbob,1\n",
    "test.csv": "user,item\nann,4\nbob,3\n",
    "kg.csv": "item,genre\n1,Drama\n2,Drama\n",
}
TRAIN, VALID = {("ann", "1"), ("ann", "2"), ("bob", "1")}, {("ann", "3"), ("bob", "2")}


@pytest.mark.parametrize(("choice", "training"), [("train", TRAIN | VALID), ("apart", TRAIN)])
def test_validation_rows_are_known_and_survive_an_export(tmp_path, choice, training):
    data = read(write(tmp_path / "d", FILES), validation=choice)
    assert set(pairs(data, data.train)) == training
    assert set(pairs(data, data.validation)) == VALID
    assert set(pairs(data, data.test)) == {("ann", "4"), ("bob", "3")}
    assert data.validation_is_apart == (choice == "apart")
    exporting.write(data, tmp_path / "out")
    assert read(tmp_path / "out").interactions_fingerprint == data.interactions_fingerprint


def test_a_split_made_here_pools_the_validation_rows(tmp_path):
    data = read(write(tmp_path / "d", FILES), validation="apart", split="random", test_share=0.3)
    assert (len(data.validation), len(data.train) + len(data.test)) == (0, 7)
    assert len(read("demo").validation) == 0
