"""PGPR and PEARLM: their paths against networkx, and their searches against plain ones."""

import math
import random
from dataclasses import replace
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
import torch

import kgx
from kgx.core.explanation import INTERACTED, Kind, Reason
from kgx.core.interactions import History
from kgx.experiments.departures import departures
from kgx.recommenders import Queries
from kgx.recommenders.accuracy import accuracy
from kgx.recommenders.networks.batches import split
from kgx.recommenders.policy import Environment
from kgx.recommenders.popular import Popular
from kgx.recommenders.walks import STAY, Askers
from kgx.views.state import PageState
from tests.folders import random_tables, write_folder
from tests.trained.conftest import fitted, model_of, scrambled_network, write_linked

WALKERS = ("pgpr", "pearlm")
BRIEF = {"pgpr": {"epochs": 1, "embedding_epochs": 2}, "pearlm": {"epochs": 1}}
BRIEF_SETTINGS = {f"{name}.{option}": value for name in BRIEF for option, value in BRIEF[name].items()}


def scrambled(name, dataset, **options):
    """A model with large random parameters, so that its walks go anywhere, and its network."""
    model, network = scrambled_network(name, dataset, **{**BRIEF[name], **options})
    model.learnt = {key: value.detach().numpy() for key, value in network.export().items()}
    return model, network


def held_apart(dataset, seed):
    """With some of the training rows as validation data that is kept apart."""
    train, validation = split(dataset.train, 0.25, seed)
    return replace(dataset, train=train, validation_rows=validation)


def plain_graph(data):
    """Stored triples between entities, and each training interaction as an edge from the user."""
    graph = nx.MultiDiGraph()
    graph.add_edges_from((head, tail, relation) for head, relation, tail in data.graph.triples.tolist())
    pairs = zip(data.train.users.tolist(), data.train.items.tolist(), strict=True)
    graph.add_edges_from((("user", user), ("item", item), INTERACTED) for user, item in pairs)
    return graph


def assert_real(graph, data, history, item, path):
    def entity(node):
        return node.number if node.kind is Kind.ATTRIBUTE else int(data.graph.item_entities[node.number])

    first, last = path.nodes[0], path.nodes[-1]
    assert first.kind is Kind.HISTORY and first.number in history.items
    assert (last.kind, last.number) == (Kind.ITEM, item)
    for ends, edge in zip(pairwise(path.nodes), path.edges, strict=True):
        own, other = sorted(ends, key=lambda node: node.kind in (Kind.ATTRIBUTE, Kind.USER))
        if other.kind is Kind.USER:
            assert other.number != history.user
            assert graph.has_edge(("user", other.number), ("item", own.number), edge.relation)
        else:
            assert graph.has_edge(*[entity(own), entity(other)][:: -1 if edge.reversed else 1], edge.relation)


@pytest.mark.parametrize("name", WALKERS)
@pytest.mark.parametrize("seed", range(4))
def test_every_path_is_real_and_none_walks_a_held_out_or_removed_edge(name, seed, tmp_path):
    folder = write_linked(tmp_path, seed) if seed % 2 else write_folder(tmp_path, **random_tables(seed))
    data = held_apart(kgx.open(folder).dataset, seed)
    assert len(data.validation) and data.validation_is_apart
    model, graph = scrambled(name, data, min_links=1 + seed // 2)[0], plain_graph(data)
    rng, items, middles = random.Random(seed), np.arange(len(data.items)), set()
    for user in data.active_users.tolist():
        own = data.train.history(user).items.tolist()
        edited = [*own[1:], rng.choice([item for item in items.tolist() if item not in own])]
        for chosen, asker in ((own, user), (edited, user), (edited, None)):
            history = History(np.array(chosen), np.zeros(len(chosen)), asker)
            (scores,) = model.scores(Queries.of_histories([history], len(items)))
            unseen = np.setdiff1d(items, chosen)
            for item, found in zip(unseen.tolist(), model.paths(history, unseen), strict=True):
                assert bool(found) == (scores[item] > 0)
                assert [one.score for one in found] == sorted((one.score for one in found), reverse=True)
                for one in found:
                    assert sum(part for _, part in one.terms) == pytest.approx(one.score)
                    assert_real(graph, data, history, item, *one.paths)
                    middles.add(one.paths[0].nodes[1].kind)
    assert middles >= {Kind.USER, Kind.ATTRIBUTE}
    lists = model.recommend(None, len(items))
    for row, user in enumerate(lists.users.tolist()):
        assert not data.validation.matrix[[user]].toarray()[0, lists.top(row)].any()


@pytest.mark.parametrize("name", WALKERS)
def test_training_repeats_and_reads_neither_validation_nor_test_rows(name, small):
    data = held_apart(small, 0)
    swapped = replace(data, test=data.validation, validation_rows=data.test)
    first, second = (fitted(name, one, **BRIEF[name]).learnt for one in (data, swapped))
    assert first["curve"] == second["curve"] and first["curve"]
    np.testing.assert_array_equal(first["user_vectors"], second["user_vectors"])


@pytest.mark.parametrize("seed", range(2))
def test_pearlm_learns_from_real_paths_between_two_of_a_users_items(seed, tmp_path):
    data = kgx.open(write_linked(tmp_path, seed)).dataset
    model, network = scrambled("pearlm", data, epoch_paths=300, min_links=1)
    edges = model.settings.edges(data.graph, data.train)
    known = set(zip(edges.heads.tolist(), edges.relations.tolist(), edges.tails.tolist(), strict=True))
    paths = network.batches(data.train).draw(network.rng).tolist()
    assert len(paths) == 300
    for user, first, start, second, middle, third, end in paths:
        assert {
            (user, first, start),
            (start, second, middle),
            (middle, third, end),
            (user, first, end),
        } <= known
        assert start != end and middle != user


def edges_from(edges, node):
    own = slice(edges.starts[node], edges.starts[node + 1])
    return list(zip(edges.relations[own].tolist(), edges.tails[own].tolist(), strict=True))


def found_walks(model, user):
    """By its relations and nodes, the log probability of each walk that the model's search ends with."""
    data = model.dataset
    search, users = model.search(model.learnt, model.settings.edges(data.graph, data.train)), np.array([user])
    walks = search(
        Askers.of(search.edges, data.train.matrix[users], users, model.learnt["user_vectors"][users])
    )
    hops = walks.hops(np.arange(len(walks)))[1:]
    tokens = np.column_stack([part for hop in hops for part in (hop.relations, hop.nodes)])
    return dict(zip(map(tuple, tokens.tolist()), walks.log_probabilities.tolist(), strict=True))


def test_pgprs_search_is_the_papers_algorithm_on_the_trained_policy(small):
    model, network = scrambled(
        "pgpr", small, beam="3|2|2", actions=4, size=8, layers="6|5", embedding_epochs=6
    )
    arrays, edges, n_items = model.learnt, model.settings.edges(small.graph, small.train), len(small.items)
    entities = np.vstack([arrays["item_vectors"], arrays["attribute_vectors"]])
    vectors = np.vstack([entities, arrays["user_vectors"]])[:, :-1]
    relations = {**dict(enumerate(arrays["relation_vectors"])), STAY: np.zeros(8)}

    def score(user, relation, node):
        moved = vectors[user] + (relations[relation] if n_items <= node < edges.first_user else 0)
        return moved @ vectors[node] + (entities[node, -1] if node < edges.first_user else 0)

    def go_on(walk, width):
        """A walk is its user, and then relations and nodes in turn."""
        user, nodes = walk[0], walk[::2]
        steps = [step for step in edges_from(edges, nodes[-1]) if step[1] not in nodes]
        steps = [(STAY, nodes[-1]), *sorted(steps, key=lambda step: (-score(user, *step), -step[0]))[:4]]
        past = [vectors[nodes[-2]], relations[walk[-2]]] if len(walk) > 1 else [np.zeros(16)]
        allowed = np.array([[(action > 0 or len(walk) > 1) and action < len(steps) for action in range(5)]])
        policy = network(np.hstack([vectors[user], vectors[nodes[-1]], *past])[None], allowed)[0][0].tolist()
        best = sorted(np.flatnonzero(allowed), key=lambda action: -policy[action])[:width]
        return [((*walk, *steps[action]), policy[action]) for action in best]

    for user in small.active_users.tolist():
        beam = {(edges.first_user + user,): 0}
        for width in (3, 2, 2):
            beam = {
                longer: so_far + more for walk, so_far in beam.items() for longer, more in go_on(walk, width)
            }
        assert found_walks(model, user) == pytest.approx({walk[1:]: p for walk, p in beam.items()}, abs=1e-4)


def test_pearlms_search_is_a_beam_search_on_the_trained_transformer(small):
    model, network = scrambled("pearlm", small, beam=4, size=8, depth=2)
    edges, n_items = model.settings.edges(small.graph, small.train), len(small.items)
    tables = [network.relations, network.nodes[:n_items], network.relations, network.nodes]
    tables += tables[:2]

    def go_on(tokens):
        steps = edges_from(edges, tokens[::2][-1])
        steps = [step for step in steps if step[1] < n_items or len(tokens) < 5]
        allowed = (
            {r for r, _ in steps}
            if len(tokens) % 2
            else {n for r, n in steps if r == tokens[-1]} - {tokens[0]}
        )
        padded = np.array([[*tokens, *[0] * (7 - len(tokens))]])
        output = network(network.read(padded[:, ::2], padded[:, 1::2]))[0, len(tokens) - 1]
        logarithms = (tables[len(tokens) - 1] @ output).log_softmax(dim=0).tolist()
        return [((*tokens, token), logarithms[token]) for token in allowed]

    for user in small.active_users.tolist():
        beam = [((edges.first_user + user, edges.interacts), 0)]
        for _ in range(5):
            beam = [(longer, so_far + more) for tokens, so_far in beam[:4] for longer, more in go_on(tokens)]
            beam.sort(key=lambda one: -one[1])
        assert found_walks(model, user) == pytest.approx({tokens[1:]: p for tokens, p in beam}, abs=1e-4)
        (scores,) = model.scores(Queries.of_users(small.train, np.array([user])))
        for item, best in {tokens[-1]: p for tokens, p in reversed(beam)}.items():
            assert scores[item] == pytest.approx(math.exp(best), rel=1e-3)


def test_pearlms_sampled_softmax_estimates_the_whole_one(small):
    network = scrambled("pearlm", small, size=8, negatives=2048, regularisation=0, epoch_paths=20)[1]
    (batch,) = network.batches(small.train).epoch(network.rng)
    only_true = np.zeros_like(batch.targets)
    only_true[:, :, 0] = 1
    outputs, items = network(network.read(batch.nodes, batch.relations)), network.nodes[: len(small.items)]
    tables = [items, network.relations, network.nodes, network.relations, items]
    tokens = np.column_stack([batch.nodes, batch.relations])[:, [1, 5, 2, 6, 3]]
    whole = sum(
        torch.nn.functional.cross_entropy(
            outputs[:, place + 1] @ table.T, torch.tensor(tokens[:, place]).long()
        )
        for place, table in enumerate(tables)
    )
    assert network.loss(batch._replace(targets=only_true)).item() == pytest.approx(whole.item(), rel=0.005)


def test_reinforcement_raises_pgprs_reward(camps):
    options = {"embedding_epochs": 8, "validation": 0, "size": 8, "learning_rate": 0.005, "layers": "16"}

    def reward(epochs):
        """Of the most probable walk of each user."""
        model = fitted("pgpr", camps, epochs=epochs, beam="1|1|1", **options)
        edges, users = model.settings.edges(camps.graph, camps.train), camps.active_users
        askers = Askers.of(edges, camps.train.matrix, users, model.learnt["user_vectors"])
        walks = model.search(model.learnt, edges)(askers)
        scores = Environment(model.learnt, edges, 250).node_scores(askers)[:, :64]
        ends = walks.last.nodes
        return np.mean((ends < 64) * scores[users, ends % 64] / scores.max(axis=1))

    assert reward(40) > max(0.85, reward(1) + 0.05)


@pytest.mark.parametrize(
    ("name", "options"),
    [("pgpr", {"epochs": 1, "embedding_epochs": 10}), ("pearlm", {"epochs": 8, "batch_size": 128})],
)
def test_they_find_a_users_camp_and_a_strangers(name, options, camps):
    model = fitted(name, camps, validation=0, size=16, **options)
    # A user's camp has four items that they lack, and one of those is the test item.
    assert accuracy(model.recommend(None, 5), camps.train, camps.test, 5).values["recall@5"].mean() > 0.9
    camp = np.array([int(item) % 4 for item in camps.items.ids])
    for own in range(4):
        stranger = History(np.flatnonzero(camp == own)[:3], np.zeros(3))
        assert set(camp[model.recommend_for(stranger, 5).top(0)]) == {own}


def test_items_that_the_beam_misses_come_last_and_say_so(tmp_path):
    narrow = {**BRIEF_SETTINGS, "pgpr.beam": "2|1|2"}
    workspace = kgx.open(write_folder(tmp_path, **random_tables(1)), settings=narrow)
    explained = workspace.explain("pgpr", k=6)  # by `paths`, which is its default
    for shown in explained:
        reached = [bool(found.paths) for found in shown.explanations]
        assert len(reached) == 6 and reached == sorted(reached, reverse=True) == (shown.scores > 0).tolist()
        assert shown.explanations[-1].reason is Reason.NOT_REACHED
        assert shown.sentences()[-1] == "The recommender's own search found no path to this item."
    assert "fewer than 20 items for 12 of 12 users" in workspace.recommend("pgpr").lists.notes[0]


@pytest.mark.parametrize("name", WALKERS)
def test_an_item_leaves_with_the_only_history_item_that_leads_to_it(name, tmp_path):
    """Ann's two films each lead to one more, by their directors. Seven others are popular, and out of reach."""
    train = [("ann", "a1"), ("ann", "b1"), ("bob", "a2"), ("bob", "a3"), ("cy", "b2")]
    train += [(f"fan{n}", f"hit{m}") for n in range(3) for m in range(7)]
    kg = [("a1", "director", "A"), ("a2", "director", "A"), ("b1", "director", "B"), ("b2", "director", "B")]
    folder = write_folder(tmp_path, train=train, test=[("ann", "a3")], kg=kg)
    workspace = kgx.open(folder, settings=BRIEF_SETTINGS)
    data, model = workspace.dataset, workspace.recommender(name)
    (shown,) = workspace.explain(name, user="ann", k=2)
    cited = {found.paths[0].nodes[-1].id(data): found.cited[0].id(data) for found in shown.explanations}
    assert cited == {"a2": "a1", "b2": "b1"}
    (without,) = model.ask(shown.history, [[data.item_index("a1")]])
    assert without[data.item_index("a2")] < 0 < without[data.item_index("b2")]
    assert workspace.why(name, user="ann", item="a2", k=2).remove == ["a1"]
    assert workspace.why(name, user="ann", item="a3", k=3).rank > 2
    assert (model.ask(shown.history, [shown.history.items.tolist()]) < 0).all()


@pytest.mark.parametrize("allowed", [False, True])
def test_a_path_through_a_sensitive_fact_is_shown_only_on_request(allowed, tmp_path):
    tables = {"train": [("ann", "a"), ("bob", "b")], "test": [("ann", "b")]}
    folder = write_folder(tmp_path, **tables, kg=[("a", "religion", "R"), ("b", "religion", "R")])
    workspace = kgx.open(
        folder, settings={**BRIEF_SETTINGS, "paths.sensitive": allowed, "pgpr.commonplace": 1}
    )
    (found,) = workspace.explain("pgpr", user="ann")[0].explanations
    assert found.reason is (None if allowed else Reason.NO_PATH_IN_FACTS_USED)
    with pytest.raises(kgx.KgxError, match="no path to learn from"):
        workspace.recommender("pearlm")


def test_paths_can_keep_to_attributes(small):
    for name in WALKERS:
        model = scrambled(name, small, through_users=False)[0]
        found = model.paths(small.train.history(0), np.arange(len(small.items)))
        assert {one.paths[0].nodes[1].kind for own in found for one in own} == {Kind.ATTRIBUTE}


@pytest.mark.parametrize(("share", "middles"), [(0.5, {"Mann"}), (1, {"Mann", "English"})])
def test_a_commonplace_attribute_is_walked_only_on_request(share, middles, tmp_path):
    kg = [
        ("a", "director", "Mann"),
        ("b", "director", "Mann"),
        *((item, "language", "English") for item in "abcd"),
    ]
    train = [("ann", "a"), ("bob", "b"), ("bob", "c")]
    data = kgx.open(write_folder(tmp_path, train=train, test=[("ann", "b")], kg=kg)).dataset
    for name in WALKERS:
        model = scrambled(name, data, commonplace=share)[0]
        (found,) = model.paths(data.train.history(data.user_index("ann")), np.array([data.item_index("b")]))
        assert {one.paths[0].key.label(data) for one in found} == middles


def test_settings_departures_and_defaults(small):
    with pytest.raises(
        kgx.KgxError, match=r"pearlm\.heads can't be 2\. It must divide the size, which is 33"
    ):
        model_of("pearlm", small, size=33)
    workspace = kgx.open()
    notes = " ".join(departures(workspace.pipeline, WALKERS))
    assert "beam is 10|5|100 (the authors': 25|5|1)" in notes and "size is 32 (the authors': 768)" in notes
    compared = PageState(workspace.spec, "compare", {"recommenders": "pgpr"}).explainers().chosen
    assert "paths" in compared and "faithful" not in compared


def test_a_users_own_file_variant_or_plug_in_keeps_the_name(tmp_path):
    class Pearlm(Popular):
        """A user's own."""

    folder = write_folder(tmp_path, **random_tables(1))
    kgx.open(folder).explain("popular", "pem").to_frame().to_csv(
        file := tmp_path.parent / "theirs.csv", index=False
    )
    workspace = kgx.open(folder, explanations={"pgpr": file}, variants={"ours": "pgpr"}, plugins=[Pearlm])
    components = workspace.components
    assert components.recommender("pgpr").is_file and not components.serves_new_histories("pgpr")
    assert (components["ours"].method, components["pearlm"].kind) == ("pgpr", Pearlm)
    assert components.default_explainer("ours") == "paths" and components.recommenders().count("pgpr") == 1
    assert not departures(workspace.pipeline, ["pgpr", "pearlm"]) and departures(workspace.pipeline, ["ours"])
    results = workspace.evaluate(["pgpr", "pearlm"], "pem", preset="paper")
    assert not results.failures and "pgpr is an outside file here" in " ".join(results.notes())
    assert kgx.open(folder, variants={"pgpr": "bpr"}).components["pgpr"].method == "bpr"
