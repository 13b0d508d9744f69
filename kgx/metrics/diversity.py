"""How varied, and how complete, a list's explanations are."""

import math

from kgx.metrics.base import Case, metric


@metric("ETD")
def etd(case: Case) -> float:
    """Explanation type diversity: distinct key attributes / list length. 1 means that every item has a
    reason of its own.
    """
    return len({found.key for found in case.explanations if found.key}) / len(case.explanations)


@metric("ETD (as published)")
def etd_published(case: Case) -> float:
    """Distinct attributes anywhere on the paths / list length, as in the paper's tables. It can exceed 1."""
    return len({node for found in case.explanations for node in found.attributes}) / len(case.explanations)


@metric("PTD", needs_graph=True)
def ptd(case: Case) -> float:
    """Path type diversity: distinct relations at the recommended items / list length."""
    relations = {found.paths[-1].edges[-1].relation for found in case.explanations if found.paths}
    return len(relations) / len(case.explanations)


@metric("LID")
def lid(case: Case) -> float:
    """Linking interaction diversity: distinct cited items / citations. With no citations it is n/a."""
    citations = [node for found in case.explanations for node in found.cited]
    return len(set(citations)) / len(citations) if citations else math.nan


@metric("Coverage")
def coverage(case: Case) -> float:
    """Explained items / list length."""
    return sum(bool(found.paths) for found in case.explanations) / len(case.explanations)
