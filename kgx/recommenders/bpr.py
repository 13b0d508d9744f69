"""Rendle et al., "BPR: Bayesian personalized ranking from implicit feedback", 2009."""

from kgx.recommenders.folding import FoldingIn
from kgx.recommenders.trained import TrainingSettings


class Bpr(FoldingIn[TrainingSettings]):
    """Matrix factorisation that learns to rank a user's items above the rest.

    score(u, i) = pᵤ · qᵢ, with the loss −ln σ(score(u, i) − score(u, j)) for a seen i and an unseen j.
    """

    title = "BPR"
    settings_type = TrainingSettings
    network = "bpr:BprNetwork"
    uses_graph = False
