import shlex
from collections import Counter

import numpy as np
import pytest

import kgx
from kgx import KgxError
from kgx.experiments.config import as_command, repeating
from kgx.figures import theme
from kgx.pipeline.spec import RunSpec
from kgx.talks.capture import capture, saved_view, state_of
from kgx.views.parameters import changed, on_page
from kgx.views.state import PageState

DEMO = RunSpec()
TWICE = {"explainers": "plain=balanced|varied=balanced", "varied.diversity": "2"}


def test_parameters_are_dropped_with_what_they_belong_to():
    general = {"explainer": "pem", "k": "3", "ease.regularisation": "9"}
    of_dataset = {"data.test_share": "0.5", "data.folds": "3", "metrics.sample": "0", "node": "item:heat"}
    everything = general | of_dataset | {"user": "7", "item": "heat", "add": "alien", "remove": "up"}
    assert changed(everything, {"dataset": "other"}) == general | {"dataset": "other"}
    assert changed(everything, {"user": "8"}) == general | of_dataset | {"user": "8"}
    assert changed(everything, {"user": "7"}) == everything
    assert on_page(general | {"fold": "1", "folds": "2", "present": "explore"}, "compare") == general | {
        "folds": "2"
    }


def test_a_clicked_fold_is_shown_and_does_not_come_back_to_compare():
    clicked = {"folds": "2", "fold": "1", "user": "3"}
    fold = kgx.open(settings={"data.split": "kfold", "data.folds": 2, "data.fold": 1})
    state = PageState(DEMO, "explore", clicked)
    assert state.view().explain().sentences() == fold.explain(user="3")[0].sentences()
    assert state_of(saved_view(state), DEMO).workspace.dataset.fingerprint == fold.dataset.fingerprint
    back = PageState(DEMO, "compare", state.spelt_out() | {"folds": "1"}).experiment()
    assert back.pipeline.dataset.fingerprint == kgx.open().dataset.fingerprint != fold.dataset.fingerprint


def test_what_is_saved_is_what_is_on_screen():
    asked = {"recommender": "ease", "explainer": "attention"}
    assert "can't explain EASE, so this is Faithful" in PageState(DEMO, "explore", asked).substitution(
        "explainer"
    )
    saved = capture(kgx.open(), "explore", asked)
    assert (saved.choices["explainer"], saved.content.panels[0].title) == ("faithful", "Faithful")
    compared = saved_view(PageState(DEMO, "compare", {"recommender": "popular"})).choices
    assert (compared["recommenders"], compared["explainers"]) == (
        "popular",
        "explod|explod2|pem|balanced|faithful",
    )


@pytest.mark.parametrize(
    ("page", "name"), [("explore", "explainer"), ("explore", "recommender"), ("compare", "explainers")]
)
def test_an_unknown_algorithm_is_not_saved_as_another(page, name):
    with pytest.raises(KgxError, match="bogus"):
        capture(kgx.open(), page, {name: "bogus"})


def test_variants_can_be_defined_where_they_are_chosen():
    state = PageState(DEMO, "compare", TWICE)
    apart = {
        "explainers": "plain|varied",
        "variants": "plain=balanced|varied=balanced",
        "varied.diversity": "2",
    }
    assert state.parameters == apart
    experiment = state_of(saved_view(state), DEMO).experiment()
    assert [experiment.components.settings_of(name).diversity == 2 for name in experiment.explainers] == [
        False,
        True,
    ]
    words = shlex.split(as_command(repeating(experiment)))
    assert {"plain=balanced,varied=balanced", "varied.diversity=2"} <= set(words)
    panels = capture(kgx.open(), "side_by_side", TWICE).content.panels
    assert [panel.title for panel in panels] == ["plain (Balanced)", "varied (Balanced)"]


def test_a_variant_starts_as_a_copy_and_leaves_nothing_behind():
    state = PageState(DEMO, "compare", {"recommenders": "ease", "ease.regularisation": "9"})
    added = state.changed(state.adding_variant("twin", "ease"))
    assert added.experiment().recommenders == ["ease", "twin"]
    assert added.components.settings_of("twin").regularisation == 9
    assert added.changed(added.removing_variant("twin")).parameters == state.parameters
    for name in ("twin", "pem", "data", "", "a b", "a.b", "a=b", "a|b", "<b>"):
        with pytest.raises(KgxError):
            added.adding_variant(name, "ease")


def test_variants_get_colours_of_their_own(monkeypatch):
    monkeypatch.setattr(theme, "_uses", Counter())
    theme._other_colour.cache_clear()
    names = ["balanced", "plain", "b", "varied", "mine"]  # the last four are two pairs of one hash
    colours = list(map(theme.colour_of, names))
    assert len(set(colours)) == len(names) and list(map(theme.colour_of, names)) == colours


def test_a_files_colour_is_far_from_every_built_in_one():
    def lab(colour):
        """The colour in CIELAB, where a distance of 20 is told apart at a glance."""
        linear = ((np.array(list(bytes.fromhex(colour[1:]))) / 255 + 0.055) / 1.055) ** 2.4
        to_xyz = [[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0177, 0.1095, 0.8728]]
        x, y, z = np.cbrt(to_xyz @ linear)
        return np.array([116 * y, 500 * (x - y), 200 * (y - z)])

    built_in = set(theme._COLOURS.values())
    for colour in (*theme._OTHERS, theme.colour_of("paths")):
        assert min(np.linalg.norm(lab(colour) - lab(other)) for other in built_in - {colour}) > 20


def test_a_shared_server_bounds_variants_and_their_number():
    launched = RunSpec(settings={"ease.memory_limit": "1"})
    state = PageState(launched, "compare", {"recommenders": "a=ease|b=ease|c=ease|d=ease"}, is_shared=True)
    assert state.components.settings_of("a").memory_limit == 1
    with pytest.raises(KgxError, match="memory_limit can be at most 1"):
        state.changed({"a.memory_limit": "2"})
    with pytest.raises(KgxError, match="at most 4 variants"):
        state.adding_variant("e", "pem")


def test_compare_shows_an_imported_explainer_even_after_its_menus_were_used():
    imported = DEMO.changed(explanations={"theirs": "theirs.csv"})
    chosen = {"explainers": "pem", "recommenders": "popular"}
    after = PageState(imported, "data", chosen).showing_import("theirs", explains=True)
    for parameters in ({}, changed(chosen, after)):
        assert [menu.chosen[-1] for menu in PageState(imported, "compare", parameters).menus()] == [
            "theirs"
        ] * 2
    assert PageState(imported, "compare", changed(chosen, after)).explainers().chosen == ["pem", "theirs"]
