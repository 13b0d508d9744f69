"""Recommenders: one module and one line here for each."""

from kgx.core.dataset import Dataset
from kgx.core.registry import Registry
from kgx.recommenders.base import AnyRecommender, Recommender
from kgx.recommenders.ranking import Queries

RECOMMENDERS: Registry[type[AnyRecommender]] = Registry(
    "recommender",
    {
        "popular": "kgx.recommenders.popular:Popular",
        "userknn": "kgx.recommenders.userknn:UserKNN",
        "ease": "kgx.recommenders.ease:Ease",
        "ease-approx": "kgx.recommenders.ease_approx:ApproximateEase",
        "pagerank": "kgx.recommenders.pagerank:PageRank",
        "bpr": "kgx.recommenders.bpr:Bpr",
        "ncf": "kgx.recommenders.ncf:Ncf",
        "nfm": "kgx.recommenders.nfm:Nfm",
        "cke": "kgx.recommenders.cke:Cke",
        "cfkg": "kgx.recommenders.cfkg:Cfkg",
        "kgat": "kgx.recommenders.kgat:Kgat",
        "bganr": "kgx.recommenders.kgat:Bganr",
        "pgpr": "kgx.recommenders.pgpr:Pgpr",
        "pearlm": "kgx.recommenders.pearlm:Pearlm",
    },
    replaceable=("ease-approx", "pgpr", "pearlm"),
)

# The six that Zanon et al. compare.
PAPER_RECOMMENDERS = ("popular", "userknn", "pagerank", "bpr", "ease", "ncf")
DEFAULT_RECOMMENDER, LARGE_DATA_RECOMMENDER = "ease", "ease-approx"
# Up to here, exact EASE fits in a few seconds: its matrix has the smaller of users and items for a side.
_EXACT_SIDE, _EXACT_INTERACTIONS = 5000, 2_000_000


def default_recommender(dataset: Dataset) -> str:
    """The recommender to use if none is named. It depends on the data's size, and not on its split."""
    n_interactions = len(dataset.train) + len(dataset.test)
    is_small = min(dataset.train.shape) <= _EXACT_SIDE and n_interactions <= _EXACT_INTERACTIONS
    return DEFAULT_RECOMMENDER if is_small else LARGE_DATA_RECOMMENDER


__all__ = [
    "DEFAULT_RECOMMENDER",
    "PAPER_RECOMMENDERS",
    "RECOMMENDERS",
    "AnyRecommender",
    "Queries",
    "Recommender",
    "default_recommender",
]
