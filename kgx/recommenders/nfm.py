"""He and Chua, "Neural factorization machines for sparse predictive analytics", 2017."""

import numpy as np
from pydantic import Field

from kgx.core.arrays import Floats, Ints
from kgx.recommenders.folding import FoldingIn
from kgx.recommenders.networks.settings import GraphSettings
from kgx.recommenders.perceptron import later_layers
from kgx.settings import Sizes, default
from kgx.storage.cache import Record


class NfmSettings(GraphSettings):
    epochs: int = default(GraphSettings, "epochs", 15)
    learning_rate: float = default(GraphSettings, "learning_rate", 0.005)
    regularisation: float = default(GraphSettings, "regularisation", 0.04)
    warm_start: int = default(GraphSettings, "warm_start", 25)
    validation_users: int = default(GraphSettings, "validation_users", 1000)
    layers: Sizes = Field((16,), min_length=1, description="The widths of the hidden layers.")


class Nfm(FoldingIn[NfmSettings]):
    """A neural network over the pairwise products of the user, the item and the item's attributes.

    score(x) = w · x + MLP(Σᵢ<ⱼ xᵢvᵢ ∘ xⱼvⱼ), trained with the BPR loss, as KGAT's authors do.
    """

    title = "NFM"
    settings_type = NfmSettings
    network = "perceptrons:NfmNetwork"
    item_arrays = ("item_sums", "item_inputs", "item_biases")

    @staticmethod
    def score_users(arrays: Record, users: Ints) -> Floats:
        sums, own = (np.ascontiguousarray(arrays[name].T) for name in ("item_sums", "item_inputs"))
        scores = np.tile(arrays["item_biases"], (len(users), 1))
        for row, user in zip(scores, arrays["user_vectors"][users], strict=True):
            first = (arrays["first_weight"].T * user) @ sums
            first += own
            row += later_layers(arrays, first)
        return scores
