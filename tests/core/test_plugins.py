"""Plug-ins as researchers write them: in a file, in a package, or in a notebook."""

import os
import subprocess
import sys
import textwrap

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import kgx
from kgx.cli import main
from kgx.core.explanation import Explanation, Kind, Node
from kgx.core.paths import alternating_path
from kgx.explainers import Explainer
from kgx.explainers.attribute_based import AttributeExplainer, Scored
from kgx.plugins import load_plugin
from kgx.recommenders import Recommender

SIGNED = """
import numpy as np
from kgx.recommenders import Recommender
from {helper} import SIGN
class Mine(Recommender):
    def scores(self, queries):
        return SIGN * {sign} * np.tile(np.arange(queries.histories.shape[1]), (len(queries), 1))
"""


class Walker(Recommender):
    """Counts the walks from the history through an attribute, and returns them as its paths."""

    def scores(self, queries):
        has = self.dataset.graph.reach().matrix
        return (queries.histories @ has @ has.T).toarray()

    def paths(self, history, items):
        graph, reach = self.dataset.graph, self.dataset.graph.reach()

        def walks(item):
            for start in history.items.tolist():
                for shared in np.intersect1d(reach.attributes_of(start), reach.attributes_of(item)).tolist():
                    nodes = [Node(Kind.HISTORY, start), Node(Kind.ATTRIBUTE, shared), Node(Kind.ITEM, item)]
                    yield Explanation(item, (alternating_path(graph, nodes),), 1.0)

        return [list(walks(item)) for item in items.tolist()]


def top(workspace, recommender):
    return int(workspace.recommend(recommender, user="1").lists.items[0, 0])


def python(code, folder, **environment):
    paths = os.pathsep.join([str(folder), *sys.path])
    done = subprocess.run(
        [sys.executable, "-B", "-c", textwrap.dedent(code)],
        env=os.environ | {"PYTHONPATH": paths} | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def fitting(learnt):
    class Fitted(Recommender):
        def fit(self):
            return learnt

        def scores(self, queries):
            return np.zeros(queries.histories.shape)

    return Fitted


@pytest.mark.parametrize(
    ("learnt", "named"),
    [
        ({"w": {7: 100.0}}, "the key 7 in 'w'"),
        ({"w": [np.zeros(2)]}, "type ndarray in 'w'"),
        ({"w": np.array([{}])}, "type ndarray in 'w'"),
        ({"w": {1, 2}}, "type set in 'w'"),
        (None, "type NoneType"),
    ],
)
def test_a_fit_that_would_come_back_altered_is_refused_at_once(learnt, named, home):
    with pytest.raises(kgx.KgxError, match=f"Fitted.fit returned .*{named}"):
        kgx.open().recommender(fitting(learnt))


def test_the_first_run_sees_what_later_ones_will(home, tmp_path, monkeypatch):
    model = fitting({"mean": np.float32(0.5), "sizes": (np.int64(3), True), "file": np.arange(3)})
    first = kgx.open().recommender(model).learnt
    monkeypatch.setenv("KGX_HOME", str(home.rename(tmp_path / "later")))  # nothing is in memory
    later = kgx.open().recommender(model).learnt
    assert (first["mean"], first["sizes"], type(first["mean"])) == (0.5, [3, True], float)
    np.testing.assert_equal(later, first)


def test_an_edit_of_a_file_or_of_its_helper_is_noticed_in_one_process(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    workspace, tops = kgx.open(), []
    for sign, helped in (("+1", "+1"), ("-1", "+1"), ("-1", "-1")):
        (tmp_path / "mine.py").write_text(SIGNED.format(sign=sign, helper="signs_of_mine"))
        (tmp_path / "signs_of_mine.py").write_text(f"SIGN = {helped}")
        assert load_plugin(tmp_path / "mine.py") == ["mine"]
        tops.append(top(workspace, "mine"))
    assert tops[0] == tops[2] > 300 > 10 > tops[1]


def test_a_packages_metric_follows_its_edits_and_runs_in_other_processes(tmp_path, home):
    (info := tmp_path / "theirs-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: theirs\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[kgx.metrics]\nown = theirs:own\n[kgx.recommenders]\nwho = theirs:Who\n"
    )
    source = """
import os
import numpy as np
from kgx.metrics import metric
from kgx.recommenders import Recommender

@metric("Own")
def own(case):
    return {}

class Who(Recommender):
    def fit(self):
        return dict(process=os.getpid())

    def scores(self, queries):
        return np.ones(queries.histories.shape)
"""
    code = """
        import os, kgx
        films = kgx.open()
        print(films.evaluate("who", "pem", jobs=2).cells["who", "pem"].summaries["own"].mean)
        print(films.recommender("who").learnt["process"] != os.getpid())
    """
    for value in ("1.0", "2.0"):
        (tmp_path / "theirs.py").write_text(source.format(value))
        assert python(code, tmp_path) == [value, "True"]


def test_a_notebooks_classes_and_metrics_are_passed_directly(tmp_path, home):
    code = """
        import numpy as np, kgx
        from kgx.explainers.attribute_based import AttributeExplainer, Scored
        from kgx.recommenders import Recommender
        from kgx.settings import Settings

        class Options(Settings):
            offset: float = 0

        class Signed(Recommender):
            settings_type = Options

            def fit(self):
                open("{log}", "a").write("fit ")
                return dict(order=sign() * np.arange(len(self.dataset.items)))

            def scores(self, queries):
                return np.tile(self.learnt["order"] + self.settings.offset, (len(queries), 1))

        class Rarest(AttributeExplainer):
            def scorer(self, history, items):
                return lambda attributes: Scored(self.graph.reach().idf[attributes], dict())

        def sign():
            return SIGN

        def citations(case):
            return SIGN * sum(len(found.cited) > 0 for found in case.explanations)

        films = kgx.open(plugins=[Signed], settings={{"signed.offset": 1}})
        for SIGN in (1, -1):
            table = films.evaluate(Signed, Rarest, metrics=[citations], jobs={jobs})
            print(films.recommend(Signed, user="1").lists.items[0, 0] > 300)
            print(round(table.cells["signed", "rarest"].summaries["citations"].mean), "citations" in table.latex())
        print("signed" in kgx.open().components.recommenders())
    """
    for jobs in (2, 1):
        printed = python(code.format(log=tmp_path / "log", jobs=jobs), tmp_path)
        assert printed == ["True", "5", "True", "False", "-5", "True", "False"]
        assert (tmp_path / "log").read_text() == "fit fit "  # the second run of the script finds both


def test_a_plugin_files_metric_is_measured_by_the_commands(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from kgx.metrics import metric\n@metric('Length')\ndef length(case):\n    return len(case.explanations)\n"
    )
    arguments = [
        "evaluate",
        "--plugin",
        tmp_path / "mine.py",
        "--recommender",
        "popular",
        "--explainer",
        "pem",
    ]
    arguments += ["--metrics", "length", "--out", tmp_path / "out.csv", "--latex", tmp_path / "out.tex"]
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    assert pd.read_csv(tmp_path / "out.csv").set_index("metric").loc["length", "mean"] == 5
    assert "Length" in (tmp_path / "out.tex").read_text()


@pytest.mark.parametrize(("scale", "offset"), [(1e-60, 0), (1e60, 0), (1, 1e12)])
def test_scores_of_any_size_keep_their_order(scale, offset):
    def scaled(scale, offset):
        class Scaled(Recommender):
            def scores(self, queries):
                return np.tile(
                    offset + scale * self.dataset.train.item_counts.astype(float), (len(queries), 1)
                )

        class Rarest(AttributeExplainer):
            def scorer(self, history, items):
                return lambda attributes: Scored(-scale * self.graph.reach().idf[attributes], {})

        return kgx.open().explain(Scaled, Rarest, user="1")[0].sentences()

    assert scaled(scale, offset) == scaled(1, 0)


def test_an_explainer_that_returns_nan_is_an_error():
    class Lost(AttributeExplainer):
        def scorer(self, history, items):
            return lambda attributes: Scored(np.full(len(attributes), np.nan), {})

    with pytest.raises(kgx.KgxError, match="never NaN"):
        kgx.open().quality("ease", Lost)


def test_a_declared_input_file_renews_the_results(tmp_path):
    class Weighted(Recommender):
        input_files = (tmp_path / "weights.npy",)

        def scores(self, queries):
            return np.tile(np.load(self.input_files[0]), (len(queries), 1))

    tops, workspace = [], kgx.open()
    for sign in (1, -1):
        np.save(tmp_path / "weights.npy", sign * np.arange(len(workspace.dataset.items)))
        tops.append(top(workspace, Weighted))
    assert tops[0] > 300 > 10 > tops[1]


def test_an_explainer_can_ask_the_recommender():
    class Asking(Explainer):
        asks_recommender = True

        def candidates(self, history, items, limit):
            again = self.recommender.recommend_for(history, len(items)).top(0)
            assert again.tolist() == items.tolist()
            return [[] for _ in items]

    workspace = kgx.open()
    for name in ("ease", "userknn"):
        assert workspace.explainer(Asking, name).recommender is workspace.recommender(name)
        assert len(workspace.explain(name, Asking, user="1")[0].explanations) == 5


def test_a_recommenders_own_paths_are_an_explainer_for_it_alone():
    workspace = kgx.open(plugins=[Walker])
    shown = workspace.explain("walker", "paths", user="1")[0]
    own = workspace.recommender("walker").paths(
        shown.history, np.array([one.item for one in shown.explanations])
    )
    assert list(shown.explanations) == [found[0] for found in own]
    with pytest.raises(kgx.KgxError, match=r"can't explain ease.*: pgpr, pearlm, walker"):
        workspace.explain("ease", "paths")
