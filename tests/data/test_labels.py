"""Names read as words, and are found however they are typed."""

import pytest

from kgx.core.vocabulary import Vocabulary, in_natural_order, searchable
from kgx.io.labels import movielens_title, resource_name


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Michael_Kahn_(film_editor)", "Michael Kahn (film editor)"),
        ("%22Crocodile%22_Dundee", '"Crocodile" Dundee'),
        ("<http://dbpedia.org/resource/Pedro_Almod%C3%B3var>", "Pedro Almodóvar"),
        ("http://dbpedia.org/resource/AC/DC", "AC/DC"),
        ("http://dbpedia.org/resource/Category:Heist_films", "Heist films"),
        ("dbr:Charlotte_Bront\\u00EB", "Charlotte Brontë"),
        ("https://example.org/people#Ada_Stone", "Ada Stone"),
        ("http://example.org/people/Ada_Stone/", "Ada Stone"),
        ("http://rdf.freebase.com/ns/m.0b_6x", "m.0b_6x"),
        ("/en/blade_runner", "blade runner"),
        ("Ender$0027s_Game", "Ender's Game"),
        ("Lawnmower_Man_2:_Beyond_Cyberspace", "Lawnmower Man 2: Beyond Cyberspace"),
        ("100%_Love", "100% Love"),
        *((same, same) for same in ("<b>x</b>", "$9.99", "5%ab", "%00", "\\ud800", "my_id 100%25", "_")),
    ],
)
def test_resource_names_read_as_words(name, words):
    assert resource_name(name) == words


@pytest.mark.parametrize(
    ("title", "turned"),
    [
        ("Matrix, The (1999)", "The Matrix (1999)"),
        ("Crow, The: Wicked Prayer", "The Crow: Wicked Prayer"),
        (
            "Good, the Bad and the Ugly, The (Buono, Il) (1966)",
            "The Good, the Bad and the Ugly (Il Buono) (1966)",
        ),
        ("Atalante, L' (1934)", "L'Atalante (1934)"),
        ("Vitelloni, I (1953)", "I Vitelloni (1953)"),
        *((same, same) for same in ("Me, Myself, I (2000)", "Die, Mommie, Die (2003)", "Tyler, The Creator")),
    ],
)
def test_a_trailing_article_comes_first(title, turned):
    assert movielens_title(title) == movielens_title(turned) == turned


@pytest.mark.parametrize(
    "spellings",
    [
        ("Almodóvar", "Almodovar", "Almodo\u0301var"),
        ("Brontë", "BRONTE"),
        ("Ender’s Game", "Ender's Game", "Ender´s game", "Enders Game"),
        ("Røyksopp", "Royksopp"),
        ("Łódź", "lodz"),
        ("Straße", "strasse"),
        ("Æon Flux", "aeon flux"),
        ("“Heroes”", '"Heroes"', "Heroes"),
        ("Spider–Man", "Spider-Man", "spider man"),
    ],
)
def test_each_spelling_finds_every_other(spellings):
    labels = ["Heat", *spellings]
    names = Vocabulary(list(map(str, range(len(labels)))), labels)
    for typed in spellings:
        assert sorted(names.search(typed)) == list(range(1, len(labels)))


def test_a_search_of_marks_alone_finds_only_those():
    assert Vocabulary(["1", "2"], ["Heat", "Jay-Z"]).search("-") == [1]


@pytest.mark.parametrize(
    "ids", [["0", "2", "10", "11", "100", "1a", "a"], ["0", "00", "2", "007", "7", "10", "a"]]
)
def test_ids_sort_as_numbers_and_then_as_text(ids):
    assert in_natural_order(set(ids)) == ids


@pytest.mark.parametrize(
    ("label", "typed"),
    [
        ("Pedro Almodóvar", ["almodovar", "almodóvar", "pedro almodo"]),
        ("Charlotte Brontë", ["bronte"]),
        ("Ender’s Game", ["ender's", "enders game", "ender’s"]),
        ("Ender's Game", ["ender's", "enders game", "ender’s"]),
    ],
)
def test_a_menus_label_contains_what_people_type(label, typed):
    assert searchable(label).startswith(label) and all(text in searchable(label).lower() for text in typed)
    assert searchable("Heat (1995)") == "Heat (1995)"
