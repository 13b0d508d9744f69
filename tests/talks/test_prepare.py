import shutil

import pytest

from kgx.errors import KgxError
from kgx.experiments.embeddings import Table2
from kgx.explainers import EXPLAINERS
from kgx.pipeline.components import Components
from kgx.recommenders import RECOMMENDERS
from kgx.storage import cache
from kgx.talks import store
from kgx.talks.prepare import prepare
from kgx.talks.tours import SavedView
from kgx.views.state import PageState
from kgx.workspace import Workspace
from tests.folders import random_tables, write_folder
from tests.talks.conftest import run_kgx


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "small", **random_tables(1))


@pytest.fixture
def go_on_stage(home, monkeypatch):
    """From then on only the disk has results, as in a new process, and computing anything fails."""

    def go_on_stage():
        monkeypatch.setenv("KGX_HOME", str(shutil.copytree(home, home.with_name("stage"))))
        monkeypatch.setattr(cache, "write", lambda kind, *_: pytest.fail(f"{kind} computed on stage"))

    return go_on_stage


def test_nothing_is_computed_on_stage(folder, go_on_stage):
    kinds = {**{name: RECOMMENDERS[name] for name in RECOMMENDERS}, **{e: EXPLAINERS[e] for e in EXPLAINERS}}
    quick = {
        f"{name}.epochs": 1 for name, kind in kinds.items() if "epochs" in kind.settings_type.model_fields
    } | {"pgpr.embedding_epochs": 1}
    output = run_kgx("prepare", "--dataset", folder, *(f"--set={key}=1" for key in quick))
    skipped = [line.split()[1] for line in output.splitlines() if line.startswith("skipped")]
    assert skipped == ["PyKEEN:", "PGPR", "PEARLM"]  # those two with explainers other than their own paths
    go_on_stage()
    workspace = Workspace(folder, settings=quick)
    for recommender in workspace.components.recommenders():
        explainers = [name for name in workspace.components.explainers(recommender) if name != "pykeen"]
        explainers = ["paths"] if recommender in ("pgpr", "pearlm") else explainers
        workspace.evaluate(recommender, explainers)
        for explainer in explainers:
            view = PageState(
                workspace.spec, "explore", {"recommender": recommender, "explainer": explainer}
            ).view()
            assert view.explain().explanations
            assert all(stage.result() for stage in view.populations())
    Table2.of(workspace)
    workspace.evaluate("ease", "balanced").sweep()
    assert PageState(workspace.spec, "explore", {"user": "", "add": "1|2"}).view().explain().explanations


def test_a_tour_is_prepared_as_its_pages_show_it_and_its_blank_views_are_filled(folder, go_on_stage):
    beside = {"dataset": "small", "explainers": "pem|explod", "ease.regularisation": "3", "seed": "4"}
    repeated = {"recommenders": "userknn", "explainers": "pem", "seeds": "2", "section": "heat-map"}
    variants = {"explainers": "pem|varied=balanced|attention", "varied.recency": "2", "section": "trade-off"}
    asked = [
        ("side_by_side", beside),
        ("compare", repeated),
        ("compare", variants | {"faithfulness": "false"}),
        ("study", {"profiles": "likes"}),
    ]
    for page, choices in asked:
        store.add_view("Talk", SavedView(name="A view", page=page, choices=choices))
    assert "--dataset" in run_kgx("prepare", "--tour", "Talk", status=2)
    run_kgx("prepare", "--tour", "Talk", "--dataset", folder)
    # Likes were never stored, so the last page has only its request for them, which is no slide.
    assert [view.is_blank for view in store.load("Talk").views] == [False, False, False, True]
    go_on_stage()
    assert not Workspace(folder).evaluate("userknn", "pem", seeds=2, faithfulness=True).failures
    workspace = Workspace(folder, settings={"ease.regularisation": 3}, seed=4)
    assert workspace.explain("ease", "explod", user="1")[0].explanations
    workspace = Workspace(folder, variants={"varied": "balanced"}, settings={"varied.recency": 2})
    assert len(workspace.evaluate("ease", ["pem", "varied"]).sweep(explainer="varied")) == 7


def test_a_refusal_is_skipped_unless_it_was_asked_for(folder, home, monkeypatch):
    def refuse(_self):
        raise KgxError("Too large.")

    monkeypatch.setattr(EXPLAINERS["pem"], "fit", refuse)
    monkeypatch.setattr(Components, "explainers", lambda *_: ["pem", "explod"])
    steps = list(prepare(Workspace(folder), ["popular"]))
    assert [(step.title, step.skipped) for step in steps if "PEM" in step.title] == [("PEM", "Too large.")]
    assert steps[-1].title.endswith("with ExpLOD")
    assert "Too large" in run_kgx("prepare", "--dataset", folder, "--explainer", "pem", status=2)


def test_a_mistaken_name_is_refused_before_any_work(home):
    assert "nothing" in run_kgx("prepare", "--recommender", "ease,nothing", status=2)
    assert "models" not in [kind.kind for kind in cache.usage()]


def test_a_reranking_weight_is_never_dropped_unnamed_or_spent_on_curves_that_no_page_draws(folder, home):
    steps = prepare(Workspace(folder, settings={"rerank.weight": 0.5}), ["popular"], ["balanced"])
    assert [step.title for step in steps if "curves" in step.title or step.skipped] == []
    options = ["--dataset", folder, "--explainer", "pem,explod", "--set", "rerank.weight=0.5"]
    assert "the recommender's own list" in run_kgx("tour", "add", "Talk", "Two", *options)
