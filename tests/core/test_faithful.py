"""Influence, the faithful explainer, necessity and counterfactuals, against asking the model one history at a time."""

import json
import re
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import kgx
from kgx.cli import main
from kgx.core.explanation import Kind
from kgx.core.interactions import History
from kgx.explainers.influence import influence
from kgx.explainers.salience import Weights, fact_salience
from kgx.figures.paths import path_diagram
from kgx.recommenders import RECOMMENDERS, Queries
from kgx.text.phrasebook import load_phrasebook
from kgx.views.view import View
from tests.core.test_plugins import Walker
from tests.folders import random_tables, write_folder

TRAINED = ("bpr", "ncf", "nfm", "cke", "cfkg", "kgat", "bganr")
BRIEF = {f"{name}.epochs": 4 for name in (*TRAINED, "pgpr", "pearlm")} | {"pgpr.embedding_epochs": 4}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = write_folder(tmp_path_factory.mktemp("faithful"), **random_tables(2))
    return kgx.open(folder, settings=BRIEF, plugins=[Walker])


def plain_scores(model, history, out=(), added=()):
    """The scores for one edited history, asked alone."""
    items = np.array([*(item for item in history.items if item not in out), *added], int)
    queries = Queries.of_histories(
        [History(items, np.zeros(len(items)), history.user)], len(model.dataset.items)
    )
    return np.array(model.scores(queries)[0], float)


def plain_list(model, history, out=(), added=(), k=5):
    scores, counts = plain_scores(model, history, out, added), model.dataset.train.item_counts
    eligible = [item for item in range(len(scores)) if counts[item] and item not in (*history.items, *added)]
    return sorted(eligible, key=lambda item: -scores[item])[:k]


@pytest.mark.parametrize("name", [*RECOMMENDERS, "walker"])
def test_influence_is_what_the_lead_loses_without_an_item(small, name):
    model = small.recommender(name)
    for user in small.dataset.active_users[:4]:
        history = small.dataset.train.history(int(user))
        *listed, a, b, c = plain_list(model, history, k=8)
        leads = [
            (s := plain_scores(model, history, out))[listed] - s[[a, b, c]].mean()
            for out in [(), *zip(history.items)]
        ]
        found = influence(model, history, np.array(listed))
        np.testing.assert_allclose(
            found.pushes, leads[0] - np.array(leads[1:]), atol=2e-5 * max(np.abs(s).max(), 1e-3)
        )


@pytest.mark.parametrize("name", list(RECOMMENDERS))
def test_an_unchanged_history_gives_the_same_list_and_an_edited_one_another(small, name):
    data, changed = small.dataset, 0
    for user in data.active_users.tolist():
        own, ask = (
            [data.items.ids[item] for item in data.train.history(user).items],
            {"user": data.users.ids[user]},
        )
        lists = [
            small.recommend(name, **ask, history=history, k=10).lists for history in (None, own, own[:1])
        ]
        assert lists[0].items.tolist() == lists[1].items.tolist()
        changed += lists[2].scores[0, 0] != lists[0].scores[0, 0]
    assert changed or name == "popular"


@pytest.mark.parametrize("name", ["kgat", "bganr"])
def test_propagating_a_users_own_edges_gives_their_trained_vector(small, name):
    model, users = small.recommender(name), small.dataset.active_users
    again = model.arrays_from(model.parameters[users], Queries.of_users(small.dataset.train, users))
    np.testing.assert_allclose(again["user_vectors"], model.learnt["user_vectors"][users], atol=1e-5)
    newcomer = small.explain(name, "attention", history=["1", "2", "3"])[0]
    assert {node.id(small.dataset) for found in newcomer.explanations for node in found.cited} <= {
        "1",
        "2",
        "3",
    }
    assert any(found.paths for found in newcomer.explanations)


@pytest.mark.parametrize("name", ["ncf", "nfm", "cfkg", "kgat"])
def test_a_folded_in_stranger_is_served_better_than_by_popularity(name):
    workspace = kgx.open()
    data, hits = workspace.dataset, Counter()
    for user in data.active_users.tolist():
        history, wanted = data.train.history(user), set(data.test.history(user).items.tolist())
        for one in (name, "popular"):
            hits[one] += len(
                wanted
                & {
                    *workspace.recommender(one)
                    .recommend_for(History(history.items, history.times), 20)
                    .top(0)
                }
            )
    assert hits[name] > 1.3 * hits["popular"]


@pytest.mark.parametrize("name", ["ease", "userknn", "pagerank", "kgat", "walker"])
def test_it_cites_only_items_that_help_and_necessity_counts_who_leaves(small, name):
    model, expected = small.recommender(name), []
    for shown in small.explain(name, "faithful"):
        items = [found.item for found in shown.explanations]
        on_lead, on_score = (influence(model, shown.history, np.array(items), n).pushes for n in (3, 0))
        pushes = np.where(
            (on_lead <= 0).all(axis=0) & (on_lead > -1e-7).all(axis=0), on_score, on_lead
        )  # ties
        cited = [[node.number for node in found.cited] for found in shown.explanations]
        for place, found in enumerate(shown.explanations):
            assert len(found.attributes) <= 2 and len(cited[place]) <= 3
            assert (pushes[np.isin(shown.history.items, cited[place]), place] > 0).all()
        expected.append(
            np.mean(
                [
                    item not in plain_list(model, shown.history, out)
                    for item, out in zip(items, cited, strict=True)
                ]
            )
        )
    assert small.faithfulness(name, "faithful").values["necessity"] == pytest.approx(expected)


def test_it_is_the_default_wherever_the_model_can_be_asked(tmp_path):
    workspace = kgx.open()
    table = workspace.explain(user="1").to_frame()
    pd.testing.assert_frame_equal(table, workspace.explain("ease", "faithful", user="1").to_frame())
    table[["user", "item", "rank"]].to_csv(tmp_path / "mine.csv", index=False)
    outside = kgx.open(lists={"mine": tmp_path / "mine.csv"})
    assert (
        outside.explain("mine")[0].sentences()
        == workspace.explain("ease", "balanced", user="1")[0].sentences()
    )
    with pytest.raises(kgx.KgxError, match="faithful can't explain mine"):
        outside.explain("mine", "faithful")


@pytest.fixture
def crowd(tmp_path):
    """Of five people who have A, three have B. Nothing joins the two in the graph."""
    rows = [
        *((user, "A") for user in "pqrst"),
        *((user, "B") for user in "pqr"),
        *((user, "C") for user in "uvw"),
        ("u", "D"),
    ]
    return kgx.open(
        write_folder(tmp_path, train=rows, test=[("u", "B")], kg=[("A", "genre", "x"), ("C", "genre", "y")])
    )


def test_where_no_fact_is_shared_it_counts_people(crowd):
    shown = crowd.explain("ease", user="t", k=1)[0]
    assert shown.sentences() == ["3 of the 5 people who chose A also chose it."]
    assert [box.label for box in path_diagram(shown).boxes if box.role == "user"] == ["3 of 5 people"]


def test_for_popular_it_says_that_the_history_played_no_part(crowd):
    assert crowd.explain("popular", user="v", k=1)[0].sentences() == [
        "Your history played no part: 5 of all 8 people chose it."
    ]


def test_weights_choose_the_reason_and_a_users_file_changes_them(tmp_path):
    rows = [*((user, item) for user in "pq" for item in "AB"), ("t", "A"), *(("u", item) for item in "CDEF")]
    facts = [
        (item, *fact)
        for item in "AB"
        for fact in (("P57", "Ann"), ("filming location", "Oslo"), ("odd", "z"))
    ]
    folder = write_folder(
        tmp_path / "data",
        train=rows,
        test=[("u", "B")],
        kg=[*facts, *((item, "P57", item) for item in "CDEF")],
    )

    def reason(weights):
        (tmp_path / "mine.toml").write_text(f"[relations]\n{weights}")
        shown = kgx.open(folder, settings={"faithful.salience": str(tmp_path / "mine.toml")}).explain(
            user="t", k=1
        )[0]
        return shown.explanations[0].key.label(shown.dataset)

    assert [reason(""), reason("director = 0.1"), reason('P57 = 0\n"filming location" = 1')] == [
        "Ann",
        "z",
        "Oslo",
    ]
    with pytest.raises(kgx.KgxError, match=r"mine\.toml, relations\.director"):
        reason("director = 7")


def test_the_weights_cover_every_worded_relation_under_each_graphs_names():
    weights = Weights.read(None)
    assert set(weights.relations) == set(load_phrasebook(None).relations)
    for name in (
        "P57",
        "http://dbpedia.org/ontology/director",
        "film.film.directed_by",
        "/film/director/film",
    ):
        assert weights.name_for(name, name) == "director"


def test_a_lead_stands_out_from_a_bit_part_with_as_many_films(tmp_path):
    facts = [(film, "cast member", "Lead") for film in "ABC"] + [
        (film, "cast member", "Extra") for film in "ADE"
    ]
    facts += [(film, "cast member", f"{film}{n}") for film in "ADE" for n in range(20)]
    graph = kgx.open(write_folder(tmp_path, train=[("u", "A")], test=[("u", "B")], kg=facts)).dataset.graph
    salience = fact_salience(graph, Weights.read(None))
    lead, extra = (
        salience[graph.facts_between(0, graph.attributes.find(name))[0]] for name in ("Lead", "Extra")
    )
    assert lead == 0.9 > 20 * extra


def test_sentences_give_no_ids_and_say_features_of_an_unranked_cast(tmp_path):
    tables = {
        "train": [("u", "1"), ("v", "1"), ("v", "3"), ("v", "2")],
        "test": [("u", "3")],
        "items": [("1", "Hamlet"), ("2", "Hamlet"), ("3", "Lear")],
    }
    for relation, verb in (("cast member", "features"), ("dbo:starring", "stars")):
        folder = write_folder(tmp_path / verb, **tables, kg=[(item, relation, "Ian") for item in "13"])
        assert (
            f"Like Hamlet, it {verb} Ian." in kgx.open(folder).explain("ease", "pem", user="u")[0].sentences()
        )


def test_an_edge_is_thicker_the_more_its_item_matters():
    shown = View(kgx.open(), "ease", "balanced", 5, "1").explain()
    diagram = path_diagram(shown, shown.item_ids[0])
    weights = {
        box.label: link.weight for box in diagram.boxes for link in diagram.links if link.source == box.id
    }
    pushes = dict(zip(shown.history.items.tolist(), shown.influence.shares(0), strict=True))
    for node in shown.explanations[0].nodes_of(Kind.HISTORY):
        assert weights[shown.wording.label(shown.dataset, node)] == pytest.approx(
            0.4 + 2.2 * max(pushes[node.number], 0), abs=0.01
        )


@pytest.mark.parametrize("name", ["ease", "userknn", "pagerank", "bpr", "kgat", "walker"])
def test_why_and_why_not_agree_with_brute_force(small, name):
    model, data, found = small.recommender(name), small.dataset, Counter()
    for user in data.active_users.tolist()[:6]:
        history = data.train.history(user)
        ranking, own = plain_list(model, history, k=99), history.items.tolist()
        removals = {
            out: plain_list(model, history, out, k=3)
            for n in range(1, len(own))
            for out in combinations(own, n)
        }
        additions = {
            add: plain_list(model, history, (), add, 3)
            for n in (1, 2)
            for add in combinations(ranking[3:], n)
        }
        for rank, item in enumerate(ranking[:7], 1):
            why = small.why(name, user=data.users.ids[user], item=data.items.ids[item], k=3)
            assert why.rank == rank
            if rank <= 3:
                assert len(why.remove) == min(
                    (len(out) for out, top in removals.items() if item not in top), default=0
                )
                after = plain_list(model, history, why.found.remove, k=3)
                assert not why.remove or (
                    item not in after and why.found.instead in set(after) - set(ranking[:3])
                )
            else:
                sizes = [len(add) for add, top in additions.items() if item in top]
                assert len(why.add) == min(sizes) if sizes else len(why.add) in (0, 3)
                assert not why.add or item in plain_list(model, history, (), why.found.add, 3)
                gaps = {
                    h: np.subtract(*plain_scores(model, history, [h])[[item, ranking[2]]])
                    for h in [None, *own]
                }
                worst = sorted((gaps[h] for h in own if gaps[h] > gaps[None] + 1e-6), reverse=True)[:3]
                assert [gaps[h] for h in why.found.holding_down][: len(worst)] == pytest.approx(
                    worst, abs=1e-5
                )
            found.update(removed=bool(why.remove), added=bool(why.add))
    assert found["removed"] and found["added"]


def test_the_command_answers_in_words_and_in_json(tmp_path):
    def why(item, *more, status=0):
        result = CliRunner().invoke(main, ["why", "--user", "1", "--item", item, *map(str, more)])
        assert result.exit_code == status, result.output
        return result.output

    workspace = kgx.open()
    items = workspace.recommend(user="1", k=8).to_frame()["item"].tolist()
    own = [workspace.dataset.items.ids[item] for item in workspace.dataset.train.history(0).items]
    assert re.search(r"is at rank 5\. Without .+ you would get .+ instead\.", why(items[4]))
    assert "so it is not recommended" in why(own[0])
    assert "There is no item 'nosuch'" in why("nosuch", status=2)
    why(items[7], "--out", tmp_path / "why.json")
    answer = json.loads((tmp_path / "why.json").read_text())
    assert (answer["rank"], answer["remove"]) == (8, [])
    assert (
        items[7] in workspace.recommend(user="1", history=[*own, *answer["add"]]).to_frame()["item"].tolist()
    )


def test_on_movielens_it_is_necessary_and_gives_a_persons_reasons(reference):
    workspace = kgx.open(reference / "data" / "movielens")
    necessity = {
        name: workspace.faithfulness("ease", name).summary()["necessity"].mean
        for name in ("faithful", "explod")
    }
    assert necessity["faithful"] >= max(0.55, 3 * necessity["explod"])
    quality, table = workspace.quality("ease", "faithful").summary(), workspace.explain().to_frame()
    assert quality["specificity"].mean >= 0.35 and quality["etd"].mean >= 0.8
    assert (table["attributes"] != "").mean() >= 0.8 and table["sentence"].str.contains(
        "Award"
    ).mean() <= 0.15
    assert not table["sentence"].str.contains(r"\(id ").any()


def test_items_that_tie_with_their_rivals_still_get_a_reason(tmp_path):
    train = [("ann", "a"), *(("bob", item) for item in "abcdefghij"), ("cy", "z")]
    folder = write_folder(tmp_path / "ties", train=train, test=[("cy", "a")], kg=[("z", "by", "X")])
    shown = kgx.open(folder).explain("ease", "faithful", user="ann", k=2)[0]
    assert [[node.id(shown.dataset) for node in found.cited] for found in shown.explanations] == [["a"]] * 2
