"""Xian et al., "Reinforcement knowledge graph reasoning for explainable recommendation", 2019."""

from functools import cached_property
from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy.special import expit

from kgx.core.arrays import Floats
from kgx.recommenders.collaborative import Edges
from kgx.recommenders.folding import DotProduct
from kgx.recommenders.networks.settings import TrainingSettings, TranslationSettings
from kgx.recommenders.path_reasoning import PathReasoner, Search, WalkSettings
from kgx.recommenders.policy import PolicySearch
from kgx.recommenders.ranking import Queries
from kgx.recommenders.walks import HOPS
from kgx.settings import Presets, Sizes, default
from kgx.storage.cache import Record


class PgprSettings(WalkSettings):
    presets: ClassVar[Presets] = {
        "paper": {
            **{"size": 100, "layers": (512, 256), "beam": (25, 5, 1), "dropout": 0.5, "action_dropout": 0.5},
            **{"epochs": 50, "batch_size": 32, "learning_rate": 1e-4, "validation": 0, "entropy": 0.001},
            **{"negatives": 5, "sharing": 1, "graph_weight": 1, "min_links": 1, "commonplace": 1},
        }
    }

    epochs: int = Field(20, ge=1, le=10_000, description="The most episodes for each user, before the refit.")
    learning_rate: float = Field(0.001, gt=0, description="Adam's step size for the policy; at most 0.005.")
    batch_size: int = Field(64, ge=1, description="Episodes in one step.")
    regularisation: float = Field(0.02, ge=0, description="The weight of the embedding's L2 penalty.")
    validate_every: int = default(WalkSettings, "validate_every", 4)
    # Under a wide beam the curve is nearly flat, and its best epoch by chance could be an untrained policy's.
    patience: int = Field(
        0, ge=0, description="Stop after this many validations without a new best; 0 keeps the last epoch."
    )
    beam: Sizes = Field(
        (10, 5, 100),
        min_length=HOPS,
        max_length=HOPS,
        description="The actions that a walk follows at each hop.",
    )
    actions: int = Field(250, ge=1, le=2000, description="The most edges that pruning leaves at a node.")
    layers: Sizes = Field(
        (128, 64), min_length=1, description="The width of each hidden layer of the policy."
    )
    dropout: float = Field(0.5, ge=0, le=0.9, description="The share of hidden units left out in training.")
    action_dropout: float = Field(0.5, ge=0, le=0.9, description="The share of actions hidden in training.")
    entropy: float = Field(0.001, ge=0, description="The reward for keeping the policy varied.")
    discount: float = Field(0.99, gt=0, le=1, description="What a reward is worth one hop earlier.")
    embedding_epochs: int = Field(30, ge=1, le=1000, description="Passes that train the embedding first.")
    embedding_rate: float = Field(0.03, gt=0, description="Adam's first step size for the embedding.")
    negatives: int = default(TrainingSettings, "negatives", 5)
    sharing: int = default(TrainingSettings, "sharing", 8)
    graph_weight: float = default(TranslationSettings, "graph_weight", 0.1)


class Pgpr(PathReasoner[PgprSettings], DotProduct[PgprSettings]):
    """An agent, trained by reinforcement, that walks three hops from the user and recommends where it arrives.

    A translation embedding scores item i for user u as f = (eᵤ + r) · eᵢ + bᵢ. That score prunes the agent's
    actions and is its reward. A beam search under the policy finds the candidates, which rank by σ(f).
    """

    title = "PGPR"
    settings_type = PgprSettings
    network = "policy:PolicyNetwork"
    is_bpr = False

    # The exported user vector is [eᵤ + r, 1], and an item's or an attribute's is [e, b].

    def search(self, arrays: Record, edges: Edges) -> Search:
        return PolicySearch(arrays, edges, self.settings.actions, self.settings.beam)

    def item_scores(self, arrays: Record, vectors: Floats, probabilities: Floats) -> Floats:
        return np.asarray(expit(vectors.astype(float) @ arrays["item_vectors"].T) - (probabilities == 0))

    @cached_property
    def parameters(self) -> Floats:
        return np.asarray(self.learnt["user_vectors"][:, :-1])

    def arrays_from(self, parameters: Floats, queries: Queries | None = None) -> Record:
        return {"user_vectors": np.column_stack([parameters, np.ones(len(parameters))]).astype(np.float32)}
