"""Which facts an explainer may give as reasons, and what it says when it has none."""

import re
from dataclasses import replace

import pytest

import kgx
from kgx.core.explanation import Reason
from kgx.explainers.namesakes import without_namesakes
from kgx.explainers.sensitive import sensitive
from kgx.figures.person import likes
from kgx.views.state import PageState
from tests.folders import write_folder

POST_HOC = ["balanced", "explod", "explod2", "pem", "transe", "rotate", "complex"]
OTHERS = [(f"other{n}", "label", f"label {n}") for n in range(8)]


def world(folder, kg, **tables):
    """User u has h1 and h2, and is recommended r."""
    train = [("u", "h1", 10), ("u", "h2", 20), ("v", "r", 5)]
    return kgx.open(write_folder(folder, train=train, test=[("v", "h1", 6)], kg=[*kg, *OTHERS], **tables))


def explained(workspace, explainer, recommender="popular", **settings):
    changed = workspace.changed({f"{explainer}.{option}": value for option, value in settings.items()})
    return changed.explain(recommender, explainer, user="u")[0]


def named(shown):
    return [node.id(shown.dataset) for node in shown.explanations[0].attributes]


@pytest.mark.parametrize("explainer", [*POST_HOC, "attention"])
def test_a_sensitive_fact_is_a_reason_only_when_asked_for(explainer, tmp_path):
    workspace = world(tmp_path, [(item, "religion", "Jainism") for item in ("h1", "h2", "r")])
    quick = workspace.changed({"kgat.epochs": 1, "kgat.warm_start": 0})
    recommender = "kgat" if explainer == "attention" else "popular"
    assert explained(quick, explainer, recommender).explanations[0].reason is Reason.ITEM_FACTS_LEFT_OUT
    assert named(explained(quick, explainer, recommender, sensitive=True)) == ["Jainism"]


def test_the_papers_preset_leaves_no_fact_out(tmp_path):
    workspace = world(tmp_path, [(item, "sex or gender", "female") for item in ("h1", "h2", "r")])
    for preset, coverage in ((None, 0), ("paper", 0.5)):
        frame = workspace.evaluate("popular", POST_HOC[1:], k=1, preset=preset).to_frame()
        assert set(frame.loc[frame["metric"] == "coverage", "mean"] >= 0.5) == {bool(coverage)}


def test_sensitive_facts_are_known_by_their_relation_or_their_attribute(tmp_path):
    relations = [
        "sex or gender",
        "P21",
        "ethnic group",
        "people.person.ethnicity",
        "Gender",
        "medical_condition",
    ]
    relations += ["http://dbpedia.org/ontology/religion", "sexualOrientation", "religion or worldview"]
    attributes = ["female vocalists", "LGBT-related film", "Jewish American actors", "Christian rock", "gay"]
    harmless = ["Christian Bale", "Marcia Gay Harden", "Malevolent", "Tamale", "black comedy", "Christianna"]
    kg = [("h1", relation, "x") for relation in [*relations, "genre", "country of origin", "racetrack"]]
    graph = world(tmp_path, kg + [("h1", "tag", name) for name in attributes + harmless]).dataset.graph
    found = sensitive(graph)
    assert {graph.relations.ids[n] for n in found.relations.nonzero()[0]} == set(relations)
    assert {graph.attributes.ids[n] for n in found.attributes.nonzero()[0]} == set(attributes)


def test_the_line_about_a_user_names_no_sensitive_like(tmp_path):
    history = [f"h{n}" for n in range(6)]
    train = [
        *(("u", item) for item in history),
        *((f"v{n}", f"other{m}") for n in range(9) for m in range(8)),
    ]
    kg = [(item, *fact) for item in history for fact in (("gender", "woman"), ("label", "Motown"))]
    workspace = kgx.open(write_folder(tmp_path, train=train, test=[("v0", "h0")], kg=kg + OTHERS))
    assert likes(workspace.explain("popular", "pem", user="u")[0]) == ["Motown"]


def test_no_default_sentence_on_lastfm_gives_gender_or_religion(reference):
    workspace = kgx.open(reference / "data" / "lastfm")
    users = workspace.dataset.users.ids[200:400]

    def count(explainer, **settings):
        changed = workspace.changed({f"{explainer}.{option}": value for option, value in settings.items()})
        sentences = [
            s for user in users for s in changed.explain("ease", explainer, user=user)[0].sentences()
        ]
        return sum(bool(re.search(r"(?i:\b(fe)?male\b|atheis|catholic)|religio", s)) for s in sentences)

    assert [count(name) for name in ("balanced", "explod", "explod2", "pem")] == [0] * 4
    assert count("balanced", sensitive=True) >= 5


def test_a_namesakes_classes_are_told_from_true_ones(tmp_path):
    true = [
        ("flashback film", "nonlinear narrative"),
        ("war film", "war fiction"),
        ("baseball", "team sport"),
        ("cricket", "team sport"),
        ("Grammy Award for Best Album", "music award"),
        ("Brit Award", "music award"),
    ]
    false = [
        ("Long Beach", "windsurf"),
        ("Malibu", "windsurf"),
        ("Toronto", "Old Fashioned"),
        ("King of Prussia", "king"),
        ("cricket", "insect"),
    ]
    relations = ["genre"] * 2 + ["sport"] * 2 + ["award"] * 2 + ["place"] * 4 + ["sport"]
    kg = [("h1", relation, name) for relation, (name, _) in zip(relations, true + false, strict=True)]
    graph = without_namesakes(world(tmp_path, kg, hierarchy=true + false).dataset.graph)
    assert {tuple(graph.attributes.ids[n] for n in row) for row in graph.hierarchy} == set(true)


def test_only_a_hierarchy_matched_by_name_loses_classes(tmp_path):
    kg = [("h1", "place", "Malibu"), ("r", "place", "Long Beach")]
    data = world(tmp_path, kg, hierarchy=[("Malibu", "windsurf"), ("Long Beach", "windsurf")]).dataset
    by_name = replace(data, graph=replace(data.graph, classes_by_name=True))

    def is_explained(dataset, **settings):
        kind = type(kgx.open().pipeline.explainer("explod2").unfitted())
        explainer = kind(dataset, kind.settings_type(**settings))
        return bool(explainer.explain(data.train.history(0), data.items.indices(["r"]))[0].paths)

    assert [is_explained(data), is_explained(by_name), is_explained(by_name, namesakes=True)] == [
        True,
        False,
        True,
    ]


def test_the_authors_explod2_scores_classes_but_cites_shared_attributes(tmp_path):
    """Alone, "crime" and "Nolan" tie. Its child "heist", which h2 has, lifts "crime"; "story" is only a class."""
    kg = [(item, *fact) for item in ("h1", "r") for fact in (("genre", "crime"), ("director", "Nolan"))]
    hierarchy = [("heist", "crime"), ("heist", "story"), ("crime", "story"), ("noir", "story")]
    workspace = world(tmp_path, [*kg, ("h2", "genre", "heist"), ("h2", "genre", "noir")], hierarchy=hierarchy)
    assert named(explained(workspace, "explod2")) == ["story"]
    authors = explained(workspace, "explod2", preset="paper")
    assert named(authors) == ["crime"]
    assert [node.id(workspace.dataset) for node in authors.explanations[0].cited] == ["h1"]


def test_the_authors_explod_gives_every_tied_attribute(tmp_path):
    kg = [
        (item, "cast member", name)
        for item, name in (("h1", "Ada"), ("r", "Ada"), ("h2", "Ben"), ("r", "Ben"))
    ]
    workspace = world(
        tmp_path, [*kg, *((item, "genre", "drama") for item in ("h1", "r", "other0", "other1"))]
    )
    assert named(explained(workspace, "explod")) == ["Ada"]
    authors = explained(workspace, "explod", preset="paper")
    assert sorted(named(authors)) == ["Ada", "Ben"]
    assert authors.explanations[0].key.id(workspace.dataset) == "Ada"
    assert {node.id(workspace.dataset) for node in authors.explanations[0].cited} == {"h1", "h2"}


def test_the_graph_is_not_blamed_for_facts_that_were_left_out(tmp_path):
    workspace = world(tmp_path, [("h1", "genre", "noir"), ("r", "genre", "noir"), ("r", "director", "Nolan")])

    def sentence(exclude):
        return explained(workspace.changed({"data.exclude": exclude}), "explod").sentences()[0]

    assert sentence("genre|director|label") == "The settings leave out every fact about this item."
    assert (
        sentence("genre") == "No short path through the facts in use joins this item to the items you chose."
    )


def test_only_edits_that_change_a_history_are_counted(tmp_path):
    workspace = world(tmp_path, [("h1", "genre", "noir")])
    view = PageState(
        workspace.spec,
        "explore",
        {"user": "u", "remove": "bogus|h1|h1|other1", "add": "h2|other0|other0|other1"},
    ).view()
    assert (view.added, view.removed, view.items()) == (("other0",), ("h1",), ["h2", "other0"])
    assert view.ignored == (
        "In the history already, and so not added: h2.",
        "Not in the history, and so not taken out: bogus.",
    )
    assert not PageState(workspace.spec, "explore", {"user": "u", "remove": "bogus"}).view().is_edited


def test_validation_items_that_are_kept_apart_are_not_recommended(tmp_path):
    folder = write_folder(tmp_path, train=[("u", "a"), *(("v", item) for item in "abc")], test=[("u", "c")])
    (folder / "valid.csv").write_text("user,item\nu,b\n")
    workspace = kgx.open(folder, settings={"data.validation": "apart"})
    assert workspace.recommend("popular", user="u").to_frame()["item"].tolist() == ["c"]
    assert workspace.recommend("popular", history=["a"]).to_frame()["item"].tolist() == ["b", "c"]
