"""Balloccu et al., "Faithful path language modeling for explainable recommendation over knowledge graph", 2023."""

from functools import cached_property
from typing import ClassVar

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from kgx.core.arrays import Floats, Ints
from kgx.recommenders.collaborative import Edges
from kgx.recommenders.decoding import ConstrainedSearch
from kgx.recommenders.path_reasoning import PathReasoner, Search, WalkSettings
from kgx.recommenders.ranking import Queries
from kgx.settings import Presets, automatic, default
from kgx.storage.cache import Record

_NEARLY_NOTHING = 1e-12  # beside the probability of any path
_RIDGE = 0.1  # the penalty in the regression that folds in, as a share of its inputs' mean sum of squares


class PearlmSettings(WalkSettings):
    presets: ClassVar[Presets] = {
        "paper": {
            "size": 768,
            "depth": 6,
            "heads": 12,
            "learning_rate": 2e-4,
            "min_links": 1,
            "commonplace": 1,
        }
    }

    size: int = default(WalkSettings, "size", 32)
    epochs: int = Field(
        8, ge=1, le=10_000, description="The most samples of paths to learn from, before the refit."
    )
    learning_rate: float = default(WalkSettings, "learning_rate", 0.015)
    batch_size: int = Field(256, ge=1, description="Paths in one step.")
    regularisation: float = Field(
        0.001, ge=0, description="The weight of the L2 penalty on the tokens' vectors."
    )
    validate_every: int = default(WalkSettings, "validate_every", 2)
    depth: int = Field(1, ge=1, le=24, description="The Transformer's layers.")
    heads: int = Field(
        2, ge=1, le=32, validate_default=True, description="Attention heads in each layer; must divide size."
    )
    epoch_paths: int = automatic(
        "Paths drawn for each epoch; auto takes one for each interaction, up to 100,000."
    )
    negatives: int = Field(
        32,
        ge=1,
        le=4096,
        description="Linked nodes that estimate a softmax in training, with twice as many others.",
    )
    beam: int = Field(15, ge=1, le=1000, description="The sequences that the search keeps at each token.")

    @field_validator("heads")
    @classmethod
    def _divides_size(cls, heads: int, given: ValidationInfo) -> int:
        if (size := given.data.get("size", heads)) % heads:
            raise ValueError(f"It must divide the size, which is {size}")
        return heads


class Pearlm(PathReasoner[PearlmSettings]):
    """A language model of paths through the graph, which writes a path from the user to each item it recommends.

    A path is the tokens: user, "interacts with", history item, relation, attribute or user, relation, item.
    Decoding follows real edges only, and items rank by the probability of their best path.
    """

    title = "PEARLM"
    settings_type = PearlmSettings
    network = "language:LanguageNetwork"

    def search(self, arrays: Record, edges: Edges) -> Search:
        return ConstrainedSearch(arrays, edges, self.settings.heads, self.settings.beam)

    def item_scores(self, arrays: Record, vectors: Floats, probabilities: Floats) -> Floats:
        unreached = -_NEARLY_NOTHING / (1 + self.score_users(arrays, np.arange(len(vectors))))
        return np.where(probabilities > 0, probabilities, unreached)

    @staticmethod
    def score_users(arrays: Record, users: Ints) -> Floats:
        """Without a path the model has no opinion, so the items that none reaches go by popularity."""
        return np.broadcast_to(arrays["item_counts"].astype(float), (len(users), len(arrays["item_counts"])))

    def fold_in(self, queries: Queries) -> Floats:
        """A user's token, predicted from the mean of their items' tokens."""
        return np.asarray(self._summaries(queries) @ self._regression)

    def _summaries(self, queries: Queries) -> Floats:
        """Queries by the mean token of the history, and a 1 for the intercept."""
        sums = queries.histories @ self.learnt["entity_vectors"][: len(self.dataset.items)]
        sizes = np.maximum(np.diff(queries.histories.indptr), 1)
        return np.column_stack([sums / sizes[:, None], np.ones(len(sizes))])

    @cached_property
    def _regression(self) -> Floats:
        users = self.dataset.active_users
        inputs = self._summaries(Queries.of_users(self.dataset.train, users))
        penalties = np.append(
            np.full(self.settings.size, _RIDGE * len(users) * inputs[:, :-1].var(axis=0).mean()), 0
        )
        return np.linalg.solve(
            inputs.T @ inputs + np.diag(penalties + 1e-9), inputs.T @ self.parameters[users]
        )
