"""Explainers: one module and one line here for each."""

from kgx.core.explanation import Explanation
from kgx.core.registry import Registry
from kgx.explainers.base import AnyExplainer, Explainer

EXPLAINERS: Registry[type[AnyExplainer]] = Registry(
    "explainer",
    {
        "faithful": "kgx.explainers.faithful:Faithful",
        "balanced": "kgx.explainers.balanced:Balanced",
        "explod": "kgx.explainers.explod:ExpLOD",
        "explod2": "kgx.explainers.explod2:ExpLOD2",
        "pem": "kgx.explainers.pem:Pem",
        "attention": "kgx.explainers.attention:Attention",
        "paths": "kgx.explainers.own_paths:OwnPaths",
        "transe": "kgx.explainers.embedding_models:TransE",
        "rotate": "kgx.explainers.embedding_models:RotatE",
        "complex": "kgx.explainers.embedding_models:ComplEx",
        "pykeen": "kgx.explainers.embedding_models:Pykeen",
    },
)

# The six that Zanon et al. compare.
PAPER_EXPLAINERS = ("explod", "explod2", "pem", "transe", "rotate", "complex")
# The first that applies; the last applies to any list.
DEFAULT_EXPLAINERS = ("paths", "faithful", "balanced")

__all__ = ["DEFAULT_EXPLAINERS", "EXPLAINERS", "PAPER_EXPLAINERS", "AnyExplainer", "Explainer", "Explanation"]
