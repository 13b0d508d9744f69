"""The built-in demo's files agree with each other and with their generator."""

import re
import subprocess
import sys
import unicodedata
from collections import defaultdict

import pandas as pd
import pytest

from kgx.storage.locations import BUNDLED_DATA

DEMO = BUNDLED_DATA / "demo"


def read(name):
    return pd.read_csv(DEMO / f"{name}.csv", dtype=str, keep_default_na=False)


def facts(relation):
    kg = read("kg")
    return set(kg.loc[kg.relation == relation, ["item", "attribute"]].itertuples(index=False))


def test_the_generator_reproduces_the_interactions(tmp_path):
    subprocess.run([sys.executable, DEMO / "simulate.py", tmp_path / "out.csv"], check=True)
    assert (tmp_path / "out.csv").read_bytes() == (DEMO / "interactions.csv").read_bytes()


def test_the_files_name_the_same_films_without_repeats():
    items, kg, interactions = read("items"), read("kg"), read("interactions")
    assert set(items.item) == set(kg.item) == set(interactions.item)
    assert items.item.is_unique and items.label.is_unique
    assert not kg.duplicated().any()
    assert not interactions.duplicated(["user", "item"]).any()


def test_no_film_both_won_and_lost_an_award():
    assert not facts("award received") & facts("nominated for")


@pytest.mark.parametrize("relation", ["director", "cast member", "genre", "country of origin"])
def test_every_film_has(relation):
    assert {item for item, _ in facts(relation)} == set(read("items").item)


def test_no_name_has_two_spellings():
    hierarchy = read("hierarchy")
    spellings = defaultdict(set)
    for name in {*read("kg").attribute, *hierarchy.attribute, *hierarchy.broader}:
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
        spellings["".join(sorted(re.findall(r"[a-z0-9]+", plain)))].add(name)
    assert [names for names in spellings.values() if len(names) > 1] == []


def test_the_hierarchy_is_over_genres_in_use():
    assert set(read("hierarchy").attribute) <= {genre for _, genre in facts("genre")}


def test_nobody_watches_a_film_before_its_release():
    rows = read("interactions").merge(read("items"))
    watched = pd.to_datetime(rows.timestamp.astype(int), unit="s").dt.year
    assert (watched > rows.label.str[-5:-1].astype(int)).all()


def test_there_are_400_viewers_with_15_to_90_films():
    lengths = read("interactions").user.astype(int).value_counts()
    assert sorted(lengths.index) == list(range(1, 401))
    assert lengths.between(15, 90).all()
