"""Rendle et al., "BPR: Bayesian personalized ranking from implicit feedback", 2009."""

from typing import ClassVar

from kgx.recommenders.folding import DotProduct
from kgx.recommenders.networks.settings import PAPER, ZANON, TrainingSettings
from kgx.settings import Presets


class BprSettings(TrainingSettings):
    presets: ClassVar[Presets] = {"paper": PAPER, "zanon": {**ZANON, "negatives": 1}}


class Bpr(DotProduct[BprSettings]):
    """Matrix factorisation that learns to rank a user's items above the rest.

    score(u, i) = pᵤ · qᵢ, with the loss −ln σ(score(u, i) − score(u, j)) for a seen i and an unseen j.
    """

    title = "BPR"
    settings_type = BprSettings
    network = "base:BprNetwork"
    uses_graph = False
