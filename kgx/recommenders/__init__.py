"""Recommenders: one module and one line here for each."""

from kgx.core.registry import Registry
from kgx.recommenders.base import AnyRecommender, Recommender
from kgx.recommenders.ranking import Queries

RECOMMENDERS: Registry[type[AnyRecommender]] = Registry(
    "recommender",
    {
        "popular": "kgx.recommenders.popular:Popular",
        "userknn": "kgx.recommenders.userknn:UserKNN",
        "ease": "kgx.recommenders.ease:Ease",
        "pagerank": "kgx.recommenders.pagerank:PageRank",
        "bpr": "kgx.recommenders.bpr:Bpr",
        "ncf": "kgx.recommenders.ncf:Ncf",
        "nfm": "kgx.recommenders.nfm:Nfm",
        "cke": "kgx.recommenders.cke:Cke",
        "cfkg": "kgx.recommenders.cfkg:Cfkg",
        "kgat": "kgx.recommenders.kgat:Kgat",
        "bganr": "kgx.recommenders.kgat:Bganr",
    },
)

# The six that Zanon et al. compare.
PAPER_RECOMMENDERS = ("popular", "userknn", "pagerank", "bpr", "ease", "ncf")
DEFAULT_RECOMMENDER = "ease"

__all__ = [
    "DEFAULT_RECOMMENDER",
    "PAPER_RECOMMENDERS",
    "RECOMMENDERS",
    "AnyRecommender",
    "Queries",
    "Recommender",
]
