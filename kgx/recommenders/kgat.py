"""Wang et al., "KGAT: knowledge graph attention network for recommendation", 2019, and its variant:
Ning et al., "A neural network recommender algorithm based on bidirectional graph attention", 2022.

The two are one network. They differ in three settings: `alpha`, `slope` and `learn_slope`.
"""

from functools import cached_property
from typing import ClassVar

from pydantic import Field

from kgx.recommenders.collaborative import Edges, entity_edges
from kgx.recommenders.networks.settings import TranslationSettings
from kgx.recommenders.trained import DotProduct
from kgx.settings import Presets, Sizes, default


class KgatSettings(TranslationSettings):
    presets: ClassVar[Presets] = {"paper": {**TranslationSettings.presets["paper"], "layer_scale": 1}}

    epochs: int = default(TranslationSettings, "epochs", 14)
    learning_rate: float = default(TranslationSettings, "learning_rate", 0.01)
    negatives: int = default(TranslationSettings, "negatives", 16)
    regularisation: float = default(TranslationSettings, "regularisation", 0.03)
    validate_every: int = default(TranslationSettings, "validate_every", 2)
    warm_start: int = default(TranslationSettings, "warm_start", 25)
    layers: Sizes = Field((64, 32, 16), min_length=1, description="The width of each propagation layer.")
    layer_scale: float = Field(
        0.5, gt=0, le=2, description="The length of each layer's part of a final vector."
    )
    alpha: float = Field(1, ge=0, le=1, description="The share of attention that looks from head to tail.")
    slope: float = Field(0.2, ge=0, le=1, description="The activation's slope below zero, at the start.")
    learn_slope: bool = Field(False, description="Learn a slope for each channel (PReLU).")


class BganrSettings(KgatSettings):
    alpha: float = default(KgatSettings, "alpha", 0.5)
    slope: float = default(KgatSettings, "slope", 0.5)
    learn_slope: bool = default(KgatSettings, "learn_slope", True)


class Kgat(DotProduct[KgatSettings]):
    """Passes vectors along the graph of users, items and attributes, weighted by learnt attention.

    `learnt["attention"]` holds the weight that the head of each of `edges` gives to its tail.
    """

    title = "KGAT"
    settings_type = KgatSettings
    network = "kgat:KgatNetwork"

    @cached_property
    def edges(self) -> Edges:
        return entity_edges(self.dataset.graph, self.settings.min_links).with_users(self.dataset.train)


class Bganr(Kgat):
    """KGAT with attention that looks both ways along each edge, and learnt activations."""

    title = "BGANR"
    settings_type = BganrSettings
