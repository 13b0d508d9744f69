"""Zhang et al., "Learning over knowledge-base embeddings for recommendation", 2018."""

from functools import cached_property

import numpy as np
from pydantic import Field

from kgx.core.arrays import Floats
from kgx.recommenders.folding import DotProduct
from kgx.recommenders.networks.settings import TranslationSettings
from kgx.recommenders.ranking import Queries
from kgx.settings import default
from kgx.storage.cache import Record


class CfkgSettings(TranslationSettings):
    epochs: int = default(TranslationSettings, "epochs", 45)
    hardness: float = default(TranslationSettings, "hardness", 1)
    regularisation: float = default(TranslationSettings, "regularisation", 0.15)
    margin: float = Field(3, gt=0, description="How much nearer a true tail must be than a false one.")


class Cfkg(DotProduct[CfkgSettings]):
    """TransE over users, items and attributes, in which "interacts with" is one more relation.

    Items are ranked by ‖eᵤ + r − eᵢ‖², nearest first, and every relation is trained with the margin loss.
    """

    title = "CFKG"
    settings_type = CfkgSettings
    network = "translation:CfkgNetwork"
    is_bpr = False

    # The exported user vector is [2q, −‖q‖², −1], with q = eᵤ + r, and the item's is [e, 1, ‖e‖²].

    @cached_property
    def parameters(self) -> Floats:
        return np.asarray(self.learnt["user_vectors"][:, :-2])

    def arrays_from(self, parameters: Floats, queries: Queries | None = None) -> Record:
        norms = np.square(parameters / 2).sum(axis=1)
        return {
            "user_vectors": np.column_stack([parameters, -norms, -np.ones_like(norms)]).astype(np.float32)
        }
