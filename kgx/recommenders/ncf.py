"""He et al., "Neural collaborative filtering", 2017."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from kgx.core.arrays import Floats, Ints
from kgx.recommenders.folding import FoldingIn
from kgx.recommenders.networks.settings import PLAIN, ZANON, TrainingSettings
from kgx.recommenders.perceptron import later_layers
from kgx.settings import Presets, Sizes, default
from kgx.storage.cache import Record


class NcfSettings(TrainingSettings):
    presets: ClassVar[Presets] = {
        "paper": {
            **PLAIN,
            "size": 8,
            "negatives": 4,
            "batch_size": 256,
            "learning_rate": 0.001,
            "regularisation": 0,
        },
        "zanon": {**ZANON, "layers": (64, 32, 16, 8)},
    }

    hardness: float = default(TrainingSettings, "hardness", 1)
    regularisation: float = default(TrainingSettings, "regularisation", 0.06)
    validation_users: int = default(TrainingSettings, "validation_users", 1000)
    layers: Sizes = Field(
        (32, 16, 8), min_length=2, description="The MLP's widths. Its user and item vectors fill the first."
    )


class Ncf(FoldingIn[NcfSettings]):
    """NeuMF: matrix factorisation and a neural network side by side.

    score(u, i) = h · [pᵤ ∘ qᵢ, MLP([p′ᵤ, q′ᵢ])], with the log loss on seen and unseen items.
    """

    title = "NCF"
    settings_type = NcfSettings
    network = "perceptrons:NcfNetwork"
    uses_graph = False
    user_arrays = ("user_vectors", "user_inputs")
    item_arrays = ("item_vectors", "item_inputs")

    @staticmethod
    def score_users(arrays: Record, users: Ints) -> Floats:
        scores: Floats = arrays["user_vectors"][users] @ arrays["item_vectors"].T
        items = np.ascontiguousarray(arrays["item_inputs"].T)
        for row, user in zip(scores, arrays["user_inputs"][users], strict=True):
            row += later_layers(arrays, items + user[:, None])
        return scores
