"""Accuracy, explanation quality and paired statistics. An explanation metric is a function and a line here."""

from typing import TYPE_CHECKING

from kgx.core.registry import Registry

if TYPE_CHECKING:
    from kgx.metrics.base import Metric

METRICS: "Registry[Metric]" = Registry(
    "metric",
    {
        "lir": "kgx.metrics.recency:lir",
        "sep": "kgx.metrics.popularity:sep",
        "etd": "kgx.metrics.diversity:etd",
        "specificity": "kgx.metrics.specificity:specificity",
        "coverage": "kgx.metrics.diversity:coverage",
        "ptd": "kgx.metrics.diversity:ptd",
        "lid": "kgx.metrics.diversity:lid",
        "lir_published": "kgx.metrics.recency:lir_published",
        "etd_published": "kgx.metrics.diversity:etd_published",
    },
)

PAPER_METRICS = ("lir", "sep", "etd")
