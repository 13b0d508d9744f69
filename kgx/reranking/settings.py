"""The settings of re-ranking, and the metrics that it can seek."""

from collections.abc import Hashable

from pydantic import Field, field_validator

from kgx.metrics import PAPER_METRICS, describe
from kgx.metrics.base import Case
from kgx.settings import Names, Settings

WEIGHT = "rerank.weight"

# Metrics that are a mean over the list's items.
MEANS = ("lir", "sep", "specificity", "coverage")


def _key_attribute(case: Case) -> Hashable | None:
    return case.explanations[0].key


def _last_relation(case: Case) -> Hashable | None:
    # hopwise tells apart the two names of a relation that is stored both ways.
    if case.settings.follows_hopwise:
        return next(((path.edges[-1].name(case.dataset.graph),) for path in case.one_path_each), None)
    return paths[-1].edges[-1].relation if (paths := case.explanations[0].paths) else None


# Metrics that count distinct labels in the list. Each function gives the label of a list of one item, if it has one.
DIVERSITIES = {"etd": _key_attribute, "ptd": _last_relation}
QUALITIES = (*MEANS, *DIVERSITIES)


class RerankSettings(Settings):
    weight: float = Field(
        0, ge=0, le=1, description="How much explanation quality counts against relevance; 0 changes nothing."
    )
    metrics: Names = Field(
        PAPER_METRICS,
        description=f"The qualities to seek: any of {', '.join(MEANS)}, and one of {', '.join(DIVERSITIES)}.",
    )
    depth: int = Field(50, ge=1, le=1000, description="How many of the recommender's best items compete.")
    paths: int = Field(
        100, ge=1, le=1000, description="How many of an item's paths compete, of a model's own or a file's."
    )
    runners_up: int = Field(
        0, ge=0, le=20, description="How many of any other explainer's runners-up compete with its choice."
    )

    @field_validator("metrics")
    @classmethod
    def _can_be_sought(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if not names or not set(names) <= set(QUALITIES):
            raise ValueError(f"Choose from {', '.join(QUALITIES)}, with | between them")
        if len(sought := DIVERSITIES.keys() & set(names)) > 1:  # with two it is no assignment problem
            raise ValueError(f"The best list is found for one of {' and '.join(sorted(sought))} at a time")
        return tuple(name for name in QUALITIES if name in names)

    def titles(self) -> str:
        """The qualities that it seeks, such as "LIR, SEP"."""
        return ", ".join(describe(name).title for name in self.metrics)

    def rule(self) -> str:
        """What was done to the lists, such as "weight 0.3 on LIR, SEP"; empty if nothing was."""
        return f"weight {self.weight:g} on {self.titles()}" if self.weight else ""

    def note(self) -> str:
        """The same as a sentence, for the reader of a result."""
        pool = f"among the recommender's top {self.depth}"
        return f"Explained lists are re-ranked {pool}, with {self.rule()}." if self.weight else ""
