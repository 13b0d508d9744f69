import pytest

import kgx
from kgx.figures.person import likes
from tests.folders import write_folder

OWN = ["0", "1", "2", "3"]


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({"P136": "ska", "occupation": "businessperson", "award received": "a prize"}, ["ska"]),
        ({"flavour": "mint", "year": "1994"}, ["mint"]),
    ],
)
def test_likes_are_kinds_and_makers_or_else_any_words(tmp_path, facts, expected):
    items = [str(n) for n in range(20)]
    kg = [(item, relation, attribute) for item in OWN for relation, attribute in facts.items()]
    kg += [(item, next(iter(facts)), "common") for item in items]
    train = [("me", item) for item in OWN] + [(user, item) for user in "abc" for item in items[4:]]
    folder = write_folder(tmp_path / "data", train=train, test=[("me", "5")], kg=kg)
    assert likes(kgx.open(folder).explain("popular", user="me")[0]) == expected
