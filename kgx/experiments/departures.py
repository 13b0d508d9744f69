"""Where a run departs from the papers. These notes go with every table of its results.

An algorithm's settings are compared with its authors', so no difference can go unnamed. To those come the
differences that no setting undoes.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from kgx.embeddings.settings import TrainingSettings
from kgx.experiments import paper
from kgx.explainers.base import ALL_FACTS
from kgx.explainers.sensitive import without_sensitive
from kgx.metrics import METRICS, PAPER_METRICS
from kgx.metrics.base import MetricSettings
from kgx.pipeline.pipeline import Pipeline

# What a setting does when it is not the authors'. Any other is reported by its name and both values.
_RULES = {
    "commonplace": "attributes that more than {:.0%} of the items have are avoided",
    "sensitive": "gender, ethnicity, religion, sexual orientation and health are not given as reasons",
    "namesakes": "classes that may be a namesake's are left out of the hierarchy",
    "ties": "of attributes with equal scores only one is given, where the authors give all",
    "classes": "broader classes are cited, as in the text, where the authors' runs cite only shared attributes",
    "rarity": "the trained vectors are oriented towards rare attributes (rarity {:g}), a step that the paper lacks",
    "vectors": "the vectors come from a file, and not from the paper's training",
    "trainer": "the vectors come from kgx's quick trainer (softmax loss, row-wise AdaGrad, early stopping), "
    "and not from the paper's 40 epochs in PyKEEN",
    "hardness": "the loss gives more weight to the negatives that score highest",
    "sharing": "a user's interactions pool their negatives",
    "warm_start": "training starts from BPR's vectors",
    "through_users": "no path runs through another user",
    "min_links": "attributes with fewer than {} triples are left out",
}
_SCHEDULE = "the learning rate, batches, penalty and stopping are kgx's own, not the authors'"
_OF_SCHEDULE = {"learning_rate", "batch_size", "regularisation", "epochs", "patience", "refit", "time_budget"}
_OF_SCHEDULE |= {"embedding_epochs", "embedding_rate", "epoch_paths", "sample_limit"}
_OF_SCHEDULE |= {"validation", "validation_users", "validate_every"}
_WITHOUT_EFFECT = {"device", "threads", "memory_limit"}

_SYNTACTIC, _EMBEDDING = ("explod", "explod2", "pem"), ("transe", "rotate", "complex", "pykeen")
_ALWAYS: Mapping[str, Sequence[str]] = {
    _SCHEDULE: ("bpr", "ncf", "pearlm"),  # even under a preset, which holds no schedule for these
    "the whole catalogue is ranked, where the authors' runs rank a sample of it": ("ncf",),
    "there is no dropout or batch normalisation": ("nfm", "kgat", "bganr"),
    "each step samples some triples, in place of separate passes over the graph": (
        "cke",
        "cfkg",
        "kgat",
        "bganr",
    ),
    "α and the aggregator, which the paper does not state, are kgx's choice": ("bganr",),
    "items that no path reaches fill a list that would be too short": ("pgpr", "pearlm"),
    "a path may leave a node by another relation than it came by, actions are ordered by score, "
    "and dropout is off in the search": ("pgpr",),
    "the embedding is trained by Adam, with a penalty, uniform negatives, sampled triples "
    "and a vector for each inverse relation": ("pgpr",),
    "each softmax is over one kind of token, and in training is estimated from a sample": ("pearlm",),
    "paths are drawn anew for each epoch, and each also teaches the user's other items that could begin or end it": (
        "pearlm",
    ),
    "there is no dropout, and the search is a plain beam search that keeps every last item": ("pearlm",),
    "IDF weighs both terms, where the printed formula leaves one outside": ("explod", "explod2"),
    "counts reach two levels down the hierarchy, as in the authors' code": ("pem",),
    "a shared attribute comes before any longer path, as in the authors' code": _SYNTACTIC,
    "the middle item of a long path is from the history, where the authors' code also admits recommended ones": (
        _EMBEDDING
    ),
    "popularity is scaled within each relation, as in the authors' code": ("sep",),
    "the divisor is the length of the list": ("etd", "etd_published"),
    "the paper's equation is followed, and its tables used another reading (see “as published”)": (
        "lir",
        "etd",
    ),
}


def departures(pipeline: Pipeline, names: Iterable[str], bpr_of_ning: bool = False) -> list[str]:
    """The departures of these algorithms and metrics, as sentences that start with those they affect.

    Both papers have a BPR. It is held against Zanon et al.'s, unless `bpr_of_ning`.
    """
    authors = paper.preset_settings("paper-recipe", pipeline) | (
        {"bpr.preset": "paper"} if bpr_of_ning else {}
    )
    found: dict[str, list[str]] = {}
    for name in names:
        method = pipeline.spec.variants.get(name, name)
        always = (
            [] if method == "bpr" and bpr_of_ning else [text for text in _ALWAYS if method in _ALWAYS[text]]
        )
        if method in paper.ALGORITHMS and pipeline.components.is_built_in(name):
            found[pipeline.components.title(name)] = [
                *_of_settings(pipeline, name, authors).values(),
                *always,
            ]
        elif name in METRICS and name not in pipeline.components.recommenders():
            metric = pipeline.components.metrics[name]
            if metric is METRICS[name]:
                found[metric.title] = [*_of_metric(pipeline, name), *always]
            elif name in PAPER_METRICS:
                found[metric.title] = ["hopwise's definition is followed, and not the paper's"]
    return _sentences(found)


def of_training(pipeline: Pipeline, names: Iterable[str]) -> list[str]:
    """The departures of embedding explainers that bear on their vectors, and so on link prediction."""
    authors, found = paper.preset_settings("paper-recipe", pipeline), {}
    for name in (name for name in names if pipeline.components[name].method in paper.ALGORITHMS):
        differing = _of_settings(pipeline, name, authors)
        found[pipeline.components.title(name)] = [
            differing[option] for option in differing if option not in ALL_FACTS
        ]
    return _sentences(found)


def _sentences(by_title: Mapping[str, Sequence[str]]) -> list[str]:
    """Each departure once, in one sentence with all that affect the same algorithms."""
    by_affected: dict[str, list[str]] = {}
    for text in dict.fromkeys(text for found in by_title.values() for text in found):
        affected = ", ".join(title for title in by_title if text in by_title[title])
        by_affected.setdefault(affected, []).append(text)
    return [f"{affected}: {'; '.join(texts)}." for affected, texts in by_affected.items()]


def _of_settings(pipeline: Pipeline, name: str, authors: Mapping[str, object]) -> dict[str, str]:
    """By option, how each setting that is not the authors' differs."""
    ours, theirs, found = (
        pipeline.components.settings_of(name),
        paper.settings_under(pipeline, name, authors),
        {},
    )
    for option, value in ours:
        if value == getattr(theirs, option) or not _has_effect(pipeline, ours, option):
            continue
        if option in _RULES:
            found[option] = _RULES[option].format(value)
        elif option in _OF_SCHEDULE and pipeline.components[name].method in paper.TRAINED_RECOMMENDERS:
            found[option] = _SCHEDULE
        else:
            own, published = (ours.shown(option, getattr(one, option)) for one in (ours, theirs))
            found[option] = f"{option} is {own} (the authors': {published})"
    return found


def _has_effect(pipeline: Pipeline, settings: Any, option: str) -> bool:
    """Whether a setting that differs can change this run's results."""
    graph = pipeline.dataset.graph
    if option == "sensitive":
        return without_sensitive(graph) is not graph
    if option in ("namesakes", "classes"):
        return len(graph.hierarchy) > 0 and (graph.classes_by_name or option == "classes")
    if isinstance(settings, TrainingSettings) and option in TrainingSettings.model_fields:
        if getattr(settings, "vectors", ""):
            return False
        if settings.trainer == "kgx":  # the note on the trainer stands for all its options
            return option in ("trainer", "size", "rarity")
        return option not in ("rarity", "regularisation", *_WITHOUT_EFFECT)
    return option not in _WITHOUT_EFFECT


def _of_metric(pipeline: Pipeline, name: str) -> Iterator[str]:
    ours, theirs = pipeline.components.settings_of("metrics").smoothing, MetricSettings().smoothing
    if ours != theirs and name in ("lir", "sep"):
        yield f"the smoothing is {ours:g} (the authors': {theirs:g})"
