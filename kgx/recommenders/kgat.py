"""Wang et al., "KGAT: knowledge graph attention network for recommendation", 2019, and its variant:
Ning et al., "A neural network recommender algorithm based on bidirectional graph attention", 2022.

The two are one network. They differ in three settings: `alpha`, `slope` and `learn_slope`.
"""

from functools import cached_property
from typing import ClassVar

import numpy as np
from pydantic import Field

from kgx.core.arrays import Floats, Ints
from kgx.recommenders.collaborative import Edges, entity_edges
from kgx.recommenders.folding import DotProduct
from kgx.recommenders.networks.settings import TranslationSettings
from kgx.recommenders.ranking import Queries
from kgx.settings import Presets, Sizes, default
from kgx.storage.cache import Record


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

    For an edited history the user's own vector is folded in. Their attention is then worked out anew over the
    edited edges, and passed through the layers. All other nodes keep the vectors that they were trained to.
    """

    title = "KGAT"
    settings_type = KgatSettings
    version = 3
    network = "kgat:KgatNetwork"

    @cached_property
    def edges(self) -> Edges:
        return entity_edges(self.dataset.graph, self.settings.min_links).with_users(self.dataset.train)

    @cached_property
    def parameters(self) -> Floats:
        return np.asarray(self.learnt["user_vectors"][:, : self.settings.size])

    def attention_to(self, queries: Queries, vectors: Floats) -> tuple[Ints, Floats]:
        """The items in any of the histories, and queries by those: the attention of users with these vectors."""
        learnt, alpha, items = self.learnt, self.settings.alpha, np.unique(queries.histories.indices)
        heads, tails = (
            ends @ learnt["interacts_projection"] for ends in (vectors, learnt["item_layer0"][items])
        )
        scores = alpha * np.tanh(heads + learnt["interacts"]) @ tails.T
        scores += (1 - alpha) * heads @ np.tanh(tails + learnt["interacts"]).T
        powers = np.exp(scores - scores.max(axis=1, keepdims=True, initial=-np.inf))
        powers *= queries.histories[:, items].toarray()
        return items, powers / np.maximum(powers.sum(axis=1, keepdims=True), 1e-30)

    def arrays_from(self, parameters: Floats, queries: Queries | None = None) -> Record:
        assert queries is not None
        learnt, vectors = self.learnt, parameters.astype(np.float32)
        (items, attention), parts = self.attention_to(queries, vectors), [vectors]
        for depth, slopes in enumerate(np.split(learnt["slopes"], np.cumsum(self.settings.layers)[:-1])):
            neighbours = attention @ learnt[f"item_layer{depth}"][items]
            mixed = np.stack([vectors + neighbours, vectors * neighbours]) @ learnt[f"weight{depth}"]
            mixed += learnt[f"bias{depth}"][:, None]
            vectors = np.where(mixed > 0, mixed, slopes * mixed).sum(axis=0)
            lengths = np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
            parts.append(self.settings.layer_scale * vectors / lengths)
        return {"user_vectors": np.hstack(parts, dtype=np.float32)}


class Bganr(Kgat):
    """KGAT with attention that looks both ways along each edge, and learnt activations."""

    title = "BGANR"
    settings_type = BganrSettings
