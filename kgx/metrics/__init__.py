"""Every metric's title and definition. An explanation metric is a function and a line here."""

from collections.abc import Mapping
from typing import NamedTuple

from kgx.core.registry import Registry
from kgx.metrics.base import Case, Metric, MetricSettings, metric

METRICS: Registry[Metric] = Registry(
    "metric",
    {
        "lir": "kgx.metrics.quality:lir",
        "sep": "kgx.metrics.quality:sep",
        "etd": "kgx.metrics.quality:etd",
        "specificity": "kgx.metrics.quality:specificity",
        "coverage": "kgx.metrics.quality:coverage",
        "ptd": "kgx.metrics.quality:ptd",
        "lid": "kgx.metrics.quality:lid",
        "ptc": "kgx.metrics.hopwise:ptc",
        "ppt": "kgx.metrics.hopwise:ppt",
        "litd": "kgx.metrics.hopwise:litd",
        "setd": "kgx.metrics.hopwise:setd",
        "sed": "kgx.metrics.hopwise:sed",
        "verified": "kgx.metrics.quality:verified",
        "lir_published": "kgx.metrics.quality:lir_published",
        "etd_published": "kgx.metrics.quality:etd_published",
    },
)
PAPER_METRICS = ("lir", "sep", "etd")
# What these names mean under `metrics.preset=hopwise`.
_HOPWISE: Registry[Metric] = Registry(
    "metric",
    {
        name: f"kgx.metrics.hopwise:exact_{name}"
        for name in ("lir", "sep", "lid", "ptd", "ptc", "ppt", "litd", "setd", "sed")
    },
)


def defined_by(settings: MetricSettings, name: str, metrics: Registry[Metric] = METRICS) -> Metric:
    """The metric of this name, under the definitions that the settings choose."""
    return (_HOPWISE if settings.follows_hopwise and name in _HOPWISE.built_in else metrics)[name]


class Description(NamedTuple):
    title: str
    definition: str  # shown beside the number, since other tools give these names other meanings


# The metrics that are not a function of one explained list. Those with {k} are named like `recall@20`.
OTHER_METRICS = {
    "necessity": Description(
        "Necessity",
        "The share of the list's items that leave it when the recommender is asked again without the history items "
        "that their own explanation cites. An unexplained item counts 0. As defined by kgx.",
    ),
    "necessity_random": Description(
        "Necessity at random",
        "The same when as many history items are taken out at random: the figure to beat.",
    ),
    "faithfulness": Description(
        "Net fall",
        "How many more places an item falls without the history items that its explanation cites than "
        "without as many random ones. 0 means that the cited items matter no more than any others.",
    ),
    "fall_cited": Description(
        "Fall without cited", "Places that an item falls once its cited items are taken out."
    ),
    "fall_random": Description(
        "Fall without random", "Places that it falls once as many random items are taken out."
    ),
    "precision": Description("Precision@{k}", "Test items in the top {k} / {k}."),
    "recall": Description("Recall@{k}", "Test items in the top {k} / the user's test items."),
    "ndcg": Description(
        "NDCG@{k}", "Hits in the top {k}, discounted by rank, over the best that a list could do."
    ),
    "recall_micro": Description("Pooled Recall@{k}", "All hits in the top {k} / all test items."),
    "catalog_coverage": Description(
        "Catalogue@{k}", "The share of the trained items that is in somebody's top {k}."
    ),
    "hits": Description(
        "Hits@{k}", "The share of held-out triples whose right answer is among the first {k}."
    ),
    "mrr": Description("MRR", "Mean reciprocal rank: the mean of 1 / the right answer's rank."),
    "loss": Description("Training loss", "The mean loss of an epoch's steps."),
}


def describe(name: str, metrics: Registry[Metric] | Mapping[str, Metric] = METRICS) -> Description:
    """Any metric's title and definition."""
    family, _, k = name.partition("@")
    if family in OTHER_METRICS:
        return Description(*(text.format(k=k) for text in OTHER_METRICS[family]))
    one = metrics[name]
    return Description(
        one.title, one.definition + f" As defined by {one.source.rstrip('.')}." * bool(one.source)
    )


__all__ = [
    "METRICS",
    "OTHER_METRICS",
    "PAPER_METRICS",
    "Case",
    "Description",
    "Metric",
    "defined_by",
    "describe",
    "metric",
]
