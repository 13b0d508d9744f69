import pytest

from kgx import KgxError
from kgx.pipeline.components import Components
from kgx.pipeline.spec import RunSpec
from kgx.views import bounds, launch

LAUNCHED = RunSpec(settings={"ease.memory_limit": "1", "rotate.epochs": "10"})


@pytest.mark.parametrize(
    "asked",
    [
        "ease.memory_limit=100",
        "ncf.layers=20000|20000",
        "ncf.layers=32|16|8|8",
        "bpr.size=65",
        "bpr.epochs=10000",
        "bpr.batch_size=1",
        "bpr.preset=paper",
        "kgat.threads=256",
        "kgat.min_links=1",
        "rotate.epochs=0",
        "rotate.patience=0",
        "transe.epochs=10000",
        "transe.trainer=pykeen",
        "complex.preset=paper",
        "metrics.random_draws=100",
        "data.encoding=punycode",
    ],
)
def test_a_visitor_cannot_exceed_the_launch(asked):
    key, value = asked.split("=")
    with pytest.raises(KgxError, match=f"On this shared server {key.partition('.')[0]}"):
        bounds.check(LAUNCHED.changed(settings={key: value}), LAUNCHED)


@pytest.mark.parametrize(
    "asked",
    [
        "ease.regularisation=5",
        "ease.memory_limit=0.5",
        "ncf.layers=16|8",
        "rotate.epochs=3",
        "rotate.rarity=3",
        "bganr.alpha=0.1",
        "balanced.diversity=2",
        "explod2.preset=paper",
        "data.exclude=genre",
    ],
)
def test_what_costs_no_more_is_allowed(asked):
    assert bounds.allows(LAUNCHED.changed(settings=dict([asked.split("=")])), LAUNCHED)


def test_a_variant_is_bounded_as_its_algorithm_is():
    second = LAUNCHED.changed(variants={"big": "ease"})
    assert not bounds.allows(second, LAUNCHED)  # the default limit is above the owner's
    assert bounds.allows(second.changed(settings={"big.memory_limit": 1}), LAUNCHED)


def test_no_whole_number_of_an_algorithm_that_trains_is_free():
    known = Components(RunSpec())
    learners = [name for name in known.owners() if known.is_algorithm(name) and known[name].kind.learns()]
    free = {
        option
        for name in learners
        for option, field in known.settings_type(name).model_json_schema()["properties"].items()
        if field.get("type") in ("integer", "array") and bounds.bound(known, name, option) == "free"
    }
    assert free == {"sharing"}  # it regroups the negatives that are drawn anyway


@pytest.mark.parametrize("message", ["No '/srv/my data/films'.", 'No "C:\\data\\films".', "No (/srv/films)."])
def test_a_path_in_quotes_or_brackets_is_cut_too(message, monkeypatch):
    monkeypatch.setenv(launch.VARIABLE, '{"is_open": true}')
    assert launch.for_visitors(message) == f"No {message[3]}films{message[-2]}."
