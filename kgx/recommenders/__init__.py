"""Recommenders: one module and one line here for each."""

from kgx.recommenders.base import AnyRecommender, Queries, Recommender
from kgx.registry import Registry

RECOMMENDERS: Registry[type[AnyRecommender]] = Registry(
    "recommender",
    {
        "popular": "kgx.recommenders.popular:Popular",
        "userknn": "kgx.recommenders.userknn:UserKNN",
        "ease": "kgx.recommenders.ease:Ease",
        "pagerank": "kgx.recommenders.pagerank:PageRank",
    },
)

# The six that Zanon et al. compare.
PAPER_RECOMMENDERS = ("popular", "userknn", "pagerank", "bpr", "ease", "ncf")

__all__ = ["PAPER_RECOMMENDERS", "RECOMMENDERS", "AnyRecommender", "Queries", "Recommender"]
