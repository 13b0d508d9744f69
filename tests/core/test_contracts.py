"""What every registered algorithm must do. A new one is tested here without being named."""

import numpy as np
import pytest

import kgx
from kgx.core.explanation import BROADER, INTERACTED, Kind
from kgx.explainers import EXPLAINERS
from kgx.metrics import METRICS
from kgx.recommenders import RECOMMENDERS, Queries
from kgx.settings import as_text
from kgx.workspace import Workspace
from tests.core.test_plugins import Walker
from tests.folders import random_tables, write_folder

KNOWN = Workspace().components


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    brief = {
        f"{name}.epochs": 2 for name in KNOWN.owners() if "epochs" in KNOWN.settings_type(name).model_fields
    } | {"pgpr.embedding_epochs": 2}
    return kgx.open(write_folder(tmp_path_factory.mktemp("contract"), **random_tables(1)), settings=brief)


@pytest.mark.parametrize("name", list(RECOMMENDERS))
def test_a_recommender_ranks_unseen_trained_items(workspace, name):
    train, lists = workspace.dataset.train, workspace.recommend(name).lists
    assert lists.users.tolist() == workspace.dataset.active_users.tolist()
    assert (np.diff(lists.scores) <= 0).all()
    for user, items in zip(lists.users, lists.items, strict=True):
        assert len(set(items) - set(train.history(user).items)) == 5
        assert train.item_counts[items].all()
    if workspace.components.serves_new_histories(name):
        assert len(workspace.recommend(name, history=["1", "2"]).to_frame()) == 5
    else:
        with pytest.raises(kgx.KgxError, match="can't serve a history"):
            workspace.recommend(name, history=["1", "2"])


@pytest.mark.parametrize("name", list(RECOMMENDERS))
def test_a_users_scores_do_not_depend_on_who_else_is_asked(workspace, name):
    model = workspace.recommender(name)
    queries = Queries.of_users(workspace.dataset.train, workspace.dataset.active_users)
    alone = np.vstack([model.scores(queries[row : row + 1]) for row in range(len(queries))])
    np.testing.assert_allclose(alone, model.scores(queries), rtol=1e-4, atol=1e-7)


@pytest.mark.parametrize("name", list(EXPLAINERS))
def test_an_explainer_gives_real_paths_from_the_history(workspace, name):
    data, explained = workspace.dataset, 0
    source = next((one for one in ("ease", *RECOMMENDERS) if KNOWN.applies(one, name)), Walker)
    for shown in workspace.explain(source, name):
        assert all(sentence.endswith(".") for sentence in shown.sentences())
        for found in shown.explanations:
            assert bool(found.paths) == (found.reason is None)
            assert len(found.cited) <= 3
            assert {node.number for node in found.cited} <= set(shown.history.items)
            explained += bool(found.paths)
            for nodes, edges in found.paths:
                assert (nodes[0].kind, nodes[-1].number) == (Kind.HISTORY, found.item)
                assert len(edges) + 1 == len(nodes) <= 5
                for *ends, edge in zip(nodes, nodes[1:], edges, strict=False):
                    item, other = sorted(ends, key=lambda node: node.kind in (Kind.ATTRIBUTE, Kind.USER))
                    if edge.relation == INTERACTED:
                        assert data.train.matrix[other.number, item.number]
                    elif edge.relation != BROADER:
                        facts = data.graph.facts_between(item.number, other.number)
                        assert edge.relation in data.graph.facts.relations[facts]
    assert explained > 30


@pytest.mark.parametrize("name", KNOWN.owners())
def test_settings_are_described_and_survive_the_address_bar(name):
    defaults = KNOWN.settings_of(name)
    typed = {f"{name}.{option}": as_text(value) for option, value in defaults if value is not None}
    assert Workspace(settings=typed).components.settings_of(name) == defaults
    assert all(field.description for field in type(defaults).model_fields.values())


def test_every_metric_states_its_definition():
    assert all(len(METRICS[name].definition) > 20 for name in METRICS)
