"""Sentences are grammatical, true of every edge, and editable."""

import time

import numpy as np
import pandas as pd
import pytest

import kgx
from kgx.core.dataset import Dataset
from kgx.core.explanation import (
    BROADER,
    INTERACTED,
    UNVERIFIED,
    Edge,
    Explanation,
    Kind,
    Node,
    Path,
    Reason,
)
from kgx.core.graph import KnowledgeGraph
from kgx.core.interactions import Interactions
from kgx.core.vocabulary import Vocabulary
from kgx.errors import KgxError
from kgx.storage.locations import BUNDLED_DATA
from kgx.text.phrasebook import Part, Template, load_phrasebook
from kgx.text.sentences import Wording
from tests.data.support import write

WORDING = Wording.load()
SPECIAL = {"broader": BROADER, "met": INTERACTED, "claimed": UNVERIFIED}
MARKS = {"?": Kind.ITEM, "@": Kind.USER, "+": Kind.HISTORY}


def build(*paths, kind="film", catalogue=()):
    """Paths as "item > relation > attribute > relation", each ending at the recommended item.

    `~` reverses an edge. Inside a path, `+` marks a history item, `?` an unseen one and `@` a user.
    """
    items, attributes, users, relations = ["Target", *catalogue], [], [], []

    def number(names, name):
        if name not in names:
            names.append(name)
        return names.index(name)

    def node(text):
        kind = MARKS.get(text[0], Kind.ATTRIBUTE)
        names = {Kind.ATTRIBUTE: attributes, Kind.USER: users}.get(kind, items)
        return Node(kind, number(names, text if kind is Kind.ATTRIBUTE else text[1:]))

    def edge(text):
        name = text.removeprefix("~")
        return Edge(SPECIAL.get(name) or number(relations, name), name != text)

    steps = [f"+{path} > ?Target".split(" > ") for path in paths]
    built = tuple(Path(tuple(map(node, step[::2])), tuple(map(edge, step[1::2]))) for step in steps)
    none = np.zeros(0, np.int32)
    # A user on a path has the items on either side, and one more user has only the first.
    had = {
        pair
        for nodes, _ in built
        for before, user, after in zip(nodes, nodes[1:], nodes[2:], strict=False)
        if user.kind is Kind.USER
        for pair in ((user.number, before.number), (user.number, after.number), (len(users), before.number))
    }
    users += ["one more"] * bool(had)
    pairs = np.array(sorted(had), np.int32).reshape(-1, 2)
    rows = Interactions(*pairs.T, np.zeros(len(pairs)), (len(users), len(items)))
    users, items, attributes, relations = (Vocabulary(v, v) for v in (users, items, attributes, relations))
    graph = KnowledgeGraph(attributes, relations, none.reshape(0, 3), none, none.reshape(0, 2))
    return Dataset("test", users, items, rows, rows, graph, kind), Explanation(0, built)


def say(*paths, wording=WORDING, **options):
    return wording.sentence(*build(*paths, **options))


def edited(tmp_path, text):
    (tmp_path / "mine.toml").write_text(text, encoding="utf-8")
    return Wording.load(tmp_path / "mine.toml")


NOLAN = [
    f"{film} > director > Christopher Nolan > director" for film in ("Inception (2010)", "Memento (2000)")
]


def test_the_model_sentence_and_its_parts():
    assert say(*NOLAN) == "Like Inception and Memento, it was directed by Christopher Nolan."
    assert WORDING.parts(*build(*NOLAN)) == [
        Part("Like "),
        Part("Inception", "history"),
        Part(" and "),
        Part("Memento", "history"),
        Part(", it was directed by "),
        Part("Christopher Nolan", "attribute"),
        Part("."),
    ]


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (
            ["Mystic River > director > Clint Eastwood > cast member"],
            "It features Clint Eastwood, who directed Mystic River.",
        ),
        (
            [
                "A > award received > Palme d'Or > award received",
                *(f"{film} > nominated for > Palme d'Or > award received" for film in "BC"),
            ],
            "Like A, it won the Palme d'Or, for which B and C were nominated.",
        ),
        (
            ["A > award received > Golden Lion > nominated for"],
            "It was nominated for the Golden Lion, which A won.",
        ),
        (
            [f"{film} > country of origin > France > filming location" for film in "ABC"],
            "It was filmed in France, while A, B and C come from France.",
        ),
        (["A > ~film.director.film > X > film.film.directed_by"], "Like A, it was directed by X."),
        (["A > film.film.sequel > B > ~film.film.sequel"], "It is a sequel to B, while A is followed by B."),
        (["Alien > film.film.sequel"], "It is a sequel to Alien, which you watched."),
        (["Aliens > ~film.film.sequel"], "It is followed by Aliens, which you watched."),
        (
            ["Heat > genre > heist film > broader > crime film > ~broader > gangster film > genre"],
            "It is a gangster film, and Heat is a heist film, each a kind of crime film.",
        ),
        (
            ["Heat > genre > heist film > broader > crime film > genre"],
            "It is a crime film, while Heat is a heist film, a kind of crime film.",
        ),
        (
            [
                "M > genre > crime film > genre",
                *(f"{film} > genre > heist film > broader > crime film > genre" for film in "AB"),
            ],
            "Like M, it is a crime film, while A and B are heist films, a kind of crime film.",
        ),
        (
            ["M > genre > fiction film > ~broader > crime film > ~broader > heist film > genre"],
            "It is a heist film, a kind of fiction film, while M is a fiction film.",
        ),
        (
            ["Ronin > genre > heist film > genre > +Heat > cast member > Al Pacino > cast member"],
            "Like Heat, it features Al Pacino. Heat, in turn, is a heist film, like Ronin.",
        ),
        (
            ["Ronin > genre > heist film > genre > ?Heat > cast member > Al Pacino > cast member"],
            "Like Heat (not in your history), it features Al Pacino. "
            "Heat, in turn, is a heist film, like Ronin.",
        ),
        (["Heat > met > @7 > met"], "1 of the 2 people who watched Heat also watched it."),
        (
            ["Ronin > met > @7 > met > ?Heat > director > Michael Mann > director"],
            "Like Heat (not in your history), it was directed by Michael Mann. "
            "1 of the 2 people who watched Ronin also watched Heat.",
        ),
        (["A > r > X > r > Y > r"], "It is linked to A through Y and X."),
        (["A > claimed > X > claimed"], "Like A, it is said to be linked to X."),
    ],
)
def test_shapes(paths, expected):
    assert say(*paths) == expected


@pytest.mark.parametrize(
    ("relation", "attribute", "fact"),
    [
        ("genre", "epic film", "is an epic film."),
        ("genre", "utopian film", "is a utopian film."),
        ("genre", "LGBT-related film", "is an LGBT-related film."),
        ("genre", "cyberpunk", "is in the cyberpunk genre."),
        ("country of origin", "United States", "comes from the United States."),
        ("country of origin", "Japan", "comes from Japan."),
        ("part of the series", "Star Wars", "is part of the Star Wars series."),
        ("part of the series", "The Godfather trilogy", "is part of The Godfather trilogy."),
        ("production company", "Warner Bros.", "was produced by Warner Bros."),
        ("inception", "1992-01-01T00:00:00Z", "was founded in 1992."),
        ("date of birth", "1971-08-18T00:00:00Z", "was born on 18 August 1971."),
        ("http://dbpedia.org/ontology/musicComposer", "X", "has music by X."),
        ("colour_scheme", "{name} {0} {a|b}", "is linked to {name} {0} {a|b} by “colour scheme”."),
    ],
)
def test_grammar(relation, attribute, fact):
    assert say(f"A > {relation} > {attribute} > {relation}") == f"Like A, it {fact}"


@pytest.mark.parametrize(
    ("relation", "attribute", "fact", "label"),
    [
        (
            "http://dbpedia.org/ontology/editing",
            "Michael Kahn (film editor)",
            "was edited by Michael Kahn",
            "film editor",
        ),
        (
            "<http://dbpedia.org/ontology/basedOn>",
            "Dracula (novel)",
            "is based on Dracula (novel)",
            "based on",
        ),
        ("http://purl.org/dc/terms/subject", "1982 films", "is listed under 1982 films", "category"),
        ("subject", "war", "deals with war", "main subject"),
        ("related_to_wikipage", "DVD", "has a Wikipedia link to DVD", "Wikipedia link"),
        ("~dbo:wikiPageWikiLink", "Heat", "has a Wikipedia link from Heat", "linked from"),
        ("https://schema.org/musicBy", "Ann", "has music by Ann", "composer"),
        ("wdt:P57", "Ann", "was directed by Ann", "director"),
        ("/film/film/directed_by", "m.0gd9k", "was directed by an unnamed person (m.0gd9k)", "director"),
        ("film.film.genre", "m.02822", "is in an unnamed genre (m.02822)", "genre"),
        ("film.film.award_won", "m.0gq9h", "won an unnamed award (m.0gq9h)", "award received"),
        ("film.actor.film", "m.01", "acts in an unnamed work (m.01)", "cast member of"),
        ("~film.actor.film", "Ann", "features Ann", "cast member"),
        ("film.film.star", "Ann", "stars Ann", "starring"),
        ("http://rdf.freebase.com/ns/book.written_work.author", "Ann", "was written by Ann", "author"),
        ("tag", "dub", "is tagged “dub”", "tag"),
        ("brand", "Acme", "is from the brand Acme", "brand"),
        ("categories", "Toys", "is listed under Toys", "category"),
        ("year", "1994", "is linked to 1994 by “year”", "year"),
        ("7", "Ann", "is linked to Ann by “relation 7”", "relation 7"),
        ("film.crew_member.film", "Heat", "is linked to Heat by “crew member film”", "crew member film"),
        ("~http://example.org/ns#ownerOf", "Ann", "is linked from Ann by “owner of”", "inverse of owner of"),
    ],
)
def test_the_fields_relations_read_as_words_in_their_own_direction(relation, attribute, fact, label):
    data, found = build(f"A > {relation} > {attribute} > {relation}")
    assert WORDING.sentence(data, found) == f"Like A, it {fact}."
    assert WORDING.relation(data, found.paths[0].edges[0]) == label


def test_namesakes_keep_what_tells_them_apart():
    said = say(*(f"A > actor > Steve McQueen ({job}) > actor" for job in ("actor", "director")))
    assert said == "Like A, it features Steve McQueen (actor). Like A, it features Steve McQueen (director)."


def test_a_graph_of_bare_numbers_says_that_it_has_no_names(tmp_path):
    files = {
        "train.txt": "0 0\n1 1\n",
        "test.txt": "0 1\n",
        "kg_final.txt": "0 0 7\n1 0 7\n",
        "relation_list.txt": "org_id remap_id\nmusic.artist.origin 0\n",
    }
    shown = kgx.open(write(tmp_path, files)).explain("popular", "explod", user=0)[0]
    assert shown.sentences() == ["Like item 0, it comes from an unnamed place (no. 7)."]


def test_artists_have_their_own_words():
    dataset, explanation = build("Blur > genre > Britpop > genre", kind="artist")
    assert WORDING.sentence(dataset, explanation) == "Like Blur, this artist plays Britpop."
    assert WORDING.kind(dataset).history == "you listened to"


@pytest.mark.parametrize(
    ("label", "title"),
    [
        ("Matrix, The (1999)", "The Matrix"),
        ("Seven (a.k.a. Se7en) (1995)", "Seven"),
        ("(500) Days of Summer (2009)", "(500) Days of Summer"),
        ("Babe (film)", "Babe"),
        ("Dune (2021)", "Dune (2021)"),
    ],
)
def test_titles_are_short_unless_two_would_read_alike(label, title):
    sentence = say(f"{label} > director > X > director", catalogue=["Dune (1984)"])
    assert sentence == f"Like {title}, it was directed by X."


def test_every_reason_has_its_own_sentence():
    dataset, _ = build()
    assert len({WORDING.sentence(dataset, Explanation(0, reason=r)) for r in Reason}) == len(Reason)


@pytest.mark.parametrize(
    ("relation", "label"),
    [
        ("film.film.directed_by", "director"),
        ("http://example.org/terms#shotOn", "shot on"),
        ("book.book.first_edition", "first edition"),
        ("Mood <b>", "Mood <b>"),
        ("broader", "kind of"),
        ("met", "watched"),
    ],
)
def test_edge_labels(relation, label):
    dataset, explanation = build(f"A > {relation}")
    assert WORDING.relation(dataset, explanation.paths[0].edges[0]) == label


def test_the_demo_needs_no_fallback():
    book = load_phrasebook(None)
    assert all(map(book.find, set(pd.read_csv(BUNDLED_DATA / "demo" / "kg.csv").relation)))


def test_the_real_datasets_need_no_fallback(reference):
    data, book = reference / "data", load_phrasebook(None)
    names = {
        *pd.read_csv(data / "movielens" / "kg.csv", usecols=["prop"]).prop,
        *pd.read_csv(data / "lastfm" / "kg.csv", usecols=["prop"]).prop,
        *pd.read_csv(data / "ml1m-kgat" / "relation_list.txt", sep=" ").org_id,
        *pd.read_csv(data / "recbole-ml-100k" / "ml-100k.kg", sep="\t")["relation_id:token"],
    }
    assert [name for name in names if not book.find(name)] == []


def test_a_users_file_changes_only_its_keys(tmp_path):
    wording = edited(
        tmp_path,
        """
        sentences = { alike = "Comme {items}, {subject} {fact}", conjunction = " et " }
        kinds.film.subject = "il"
        relations.director.says = "{est réalisé|sont réalisés} par {name}"
        relations.mood.says = "{{feels}} {name}"
        """,
    )
    assert say(*NOLAN, wording=wording) == "Comme Inception et Memento, il est réalisé par Christopher Nolan."
    assert say("A > mood > sad > mood", wording=wording) == "Comme A, il {feels} sad."
    assert say("A > director > X > cast member", wording=wording) == "Il features X, who directed A."


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('relations.director.says = "by {nmae}"', "relations.director.says"),
        ('relations.director.says = "by {name.__class__}"', "relations.director.says"),
        ('relations.director.says = "by {name"', "relations.director.says"),
        ('relations.director.names = "nope"', "relations.director.names"),
        ('relations.mood.label = "mood"', "relations.mood.says"),
        ('sentences.alikee = "x"', "sentences.alikee"),
        ("sentences.alike = 3", "sentences.alike"),
        ('names.a = [["(", "{name}"]]', "names.a"),
        ("not toml", "mine.toml"),
    ],
)
def test_a_bad_file_names_the_key(tmp_path, text, named):
    with pytest.raises(KgxError, match=named):
        edited(tmp_path, text)


def test_a_missing_file_is_a_users_mistake(tmp_path):
    with pytest.raises(KgxError, match="Could not read"):
        Wording.load(tmp_path / "absent.toml")


def test_thousands_of_sentences_are_quick():
    dataset, explanation = build(*NOLAN)
    start = time.process_time()
    for _ in range(3000):
        WORDING.sentence(dataset, explanation)
    assert time.process_time() - start < 0.5  # loose, for slow machines


def test_a_plurals_ending_is_inside_its_highlight():
    template, name = Template("{a |}{name}{|s} by {who}", ["name", "who"]), [Part("war film", "attribute")]
    assert template.fill(True, name=name, who=[Part("X")])[0] == Part("war films", "attribute")
    assert template.fill(False, name=name, who=[Part("X")])[:2] == [Part("a "), *name]
