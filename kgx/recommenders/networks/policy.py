"""The networks of PGPR: a translation embedding, and the policy that learns from its rewards."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kgx.core.arrays import Bools, Floats, Ints
from kgx.core.dataset import Dataset
from kgx.core.interactions import Interactions
from kgx.recommenders.collaborative import entity_edges
from kgx.recommenders.networks.base import Batches, Learner, Network, squares
from kgx.recommenders.networks.batches import Batch
from kgx.recommenders.networks.settings import TranslationSettings
from kgx.recommenders.networks.sparse import Pairs
from kgx.recommenders.networks.training import Trainer
from kgx.recommenders.networks.translation import TripleSampler
from kgx.recommenders.policy import STATE_PARTS, Environment
from kgx.recommenders.walks import HOPS, STAY, Askers, Walks

if TYPE_CHECKING:
    from kgx.recommenders.pgpr import PgprSettings

_BUDGET_SHARE = 0.2  # of a time budget, for each of the embedding's two trainings
_BARRED = -1e9  # the logit of an action that is not allowed


class EmbeddingNetwork(Network):
    """Scores a triple as (eₕ + r) · eₜ + bₜ, and learns by negative sampling under the log loss."""

    settings: TranslationSettings

    def build(self, dataset: Dataset) -> None:
        size, edges = self.settings.size, entity_edges(dataset.graph, self.settings.min_links)
        self.users, self.relations = self.vectors(self.n_users, size), self.vectors(edges.n_relations, size)
        self.entities = self.vectors(edges.n_nodes, size + 1)  # each ends in its bias
        self.triples, self._interacts = TripleSampler(edges, self), edges.interacts

    def forward(self, pairs: Pairs) -> Tensor:
        return pairs.dots(
            _with_ones(self.users + self.relations[self._interacts]), self.entities[: self.n_items]
        )

    def ranking_loss(self, positives: Tensor, negatives: Tensor, weights: Tensor) -> Tensor:
        pooled = (functional.softplus(negatives) * weights).sum(dim=1, keepdim=True)
        return functional.softplus(-positives) + self.settings.negatives * pooled

    def loss(self, batch: Batch) -> Tensor:
        loss = super().loss(batch)
        if not len(self.triples):
            return loss
        numbers, (heads, tails, false_tails), usable = self.triples.draw(self.entities, batch.size)
        moved = _with_ones(heads[..., :-1] + self.relations.index_select(0, numbers)[:, None])
        true, false = ((moved * ends).sum(dim=-1) for ends in (tails, false_tails))
        fit = functional.softplus(-true) + self.settings.negatives * functional.softplus(false) * usable
        penalty = self.settings.regularisation * (squares(moved) + squares(tails[..., :-1]))
        return loss + self.settings.graph_weight * (fit + penalty).mean()

    def free_vectors(self) -> tuple[Tensor, Tensor]:
        return self.users, self.entities[: self.n_items, :-1]

    def export(self) -> dict[str, Tensor]:
        return {
            "user_vectors": _with_ones(self.users + self.relations[self._interacts]),
            "item_vectors": self.entities[: self.n_items],
            "attribute_vectors": self.entities[self.n_items :],
            "relation_vectors": self.relations,
        }


def _with_ones(vectors: Tensor) -> Tensor:
    return functional.pad(vectors, (0, 1), value=1)


class Episodes:
    """In each epoch, one episode starts from each user."""

    def __init__(self, train: Interactions, batch_size: int) -> None:
        self._users = np.flatnonzero(train.user_counts)
        self.steps = math.ceil(len(self._users) / batch_size)

    def epoch(self, rng: np.random.Generator) -> Iterator[Ints]:
        yield from np.array_split(rng.permutation(self._users), self.steps)


class PolicyNetwork(Learner):
    """An actor and a critic on shared hidden layers, trained by REINFORCE with the critic as its baseline."""

    settings: PgprSettings

    def build(self, dataset: Dataset) -> None:
        settings, self._graph = self.settings, dataset.graph
        widths = (STATE_PARTS * settings.size, *settings.layers)
        self.hidden = nn.ParameterList(self.weights(*shape) for shape in pairwise(widths))
        self.biases = nn.ParameterList(self.parameter(np.zeros(width)) for width in settings.layers)
        # The last column is the critic's.
        self.heads = self.parameter(self.rng.normal(0, 0.01, (widths[-1], settings.actions + 2)))
        self.head_biases = self.parameter(np.zeros(settings.actions + 2))
        shared = {"size", "negatives", "sharing", "regularisation", "graph_weight", "min_links"}
        of_embedding = TranslationSettings(
            **settings.model_dump(include=shared),
            epochs=settings.embedding_epochs,
            learning_rate=settings.embedding_rate,
            hardness=0,
        )
        # Behind a trainer of its own, so that the policy's optimiser leaves it alone.
        embedding = EmbeddingNetwork(dataset, of_embedding, self.rng, self.device)
        self._embedder = Trainer(embedding, "PGPR's embedding", math.inf)
        self._embedded: Interactions | None = None

    def use(self, train: Interactions) -> None:
        self._train = train

    def batches(self, train: Interactions) -> Batches:
        return Episodes(train, self.settings.batch_size)

    def start_epoch(self) -> None:
        """Train the embedding, if the data is new to it. For the refit it goes on from where it was."""
        if self._embedded is self._train:
            return
        settings, share = self.settings, 1 if self._embedded is None else self.settings.refit
        self._embedder.deadline = time.perf_counter() + _BUDGET_SHARE * (settings.time_budget or math.inf)
        epochs = self._embedder.settings.most_epochs(len(self._train))
        self._embedder.anneal(self._train, math.ceil(share * epochs))
        self._embedded, self._arrays = self._train, self._embedder.export()
        edges = settings.edges(self._graph, self._train)
        self._environment = Environment(self._arrays, edges, settings.actions)

    def forward(self, states: Floats, allowed: Bools, dropout: float = 0) -> tuple[Tensor, Tensor]:
        """The log of each action's probability, and the value of each state."""
        hidden = self.tensor(states)
        for weight, bias in zip(self.hidden, self.biases, strict=True):
            hidden = functional.elu(torch.addmm(bias, hidden, weight))
            hidden = hidden * self.tensor((self.rng.random(tuple(hidden.shape)) >= dropout) / (1 - dropout))
        outputs = torch.addmm(self.head_biases, hidden, self.heads)
        return outputs[:, :-1].masked_fill(self.tensor(~allowed), _BARRED).log_softmax(dim=1), outputs[:, -1]

    def loss(self, batch: Ints) -> Tensor:
        settings, environment, rows = self.settings, self._environment, np.arange(len(batch))
        vectors = self._arrays["user_vectors"][batch]
        askers = Askers.of(environment.edges, self._train.matrix[batch], batch, vectors)
        walks, node_scores, decisions = Walks.starting(askers), environment.node_scores(askers), []
        for _ in range(HOPS):
            actions = environment.actions(walks, node_scores)
            logarithms, values = self(
                environment.states(walks), self._thinned(actions.allowed), settings.dropout
            )
            # Adding Gumbel noise and taking the highest draws from the softmax.
            chosen = (logarithms.detach().cpu().numpy() + self.rng.gumbel(size=logarithms.shape)).argmax(
                axis=1
            )
            entropy = -(logarithms.exp() * logarithms).sum(dim=1)
            decisions.append((logarithms.gather(1, self.tensor(chosen[:, None]))[:, 0], values, entropy))
            walks = walks.extended(actions.steps(rows, chosen), np.zeros(len(rows)))
        rewards, losses = self.tensor(self.rewards(walks, node_scores)), []
        for hop, (logarithm, value, entropy) in enumerate(decisions, 1):
            advantage = settings.discount ** (HOPS - hop) * rewards - value
            losses.append(-logarithm * advantage.detach() + advantage**2 - settings.entropy * entropy)
        return torch.stack(losses).sum(dim=0).mean()

    def rewards(self, walks: Walks, node_scores: Floats) -> Floats:
        """max(0, f(u, i) / max f(u, ·)) for a walk that left its history item and ends at an item, or else 0."""
        rows, ends = np.arange(len(walks)), walks.last.nodes
        has_left = np.any([hop.relations != STAY for hop in walks.hops(rows)[2:]], axis=0)
        best = np.maximum(node_scores[:, : self.n_items].max(axis=1), 1e-6)
        return np.where(has_left & (ends < self.n_items), np.maximum(node_scores[rows, ends] / best, 0), 0)

    def _thinned(self, allowed: Bools) -> Bools:
        """Action dropout. A walk that would be left with no edge keeps them all."""
        kept = allowed & (self.rng.random(allowed.shape) >= self.settings.action_dropout)
        kept[:, 0] = allowed[:, 0]
        return np.where(kept[:, 1:].any(axis=1, keepdims=True), kept, allowed)

    def export(self) -> dict[str, Tensor]:
        return {
            **self._embedder.network.export(),
            **{f"weight{depth}": weight for depth, weight in enumerate(self.hidden)},
            **{f"bias{depth}": bias for depth, bias in enumerate(self.biases)},
            "actor": self.heads[:, :-1],
            "actor_bias": self.head_biases[:-1],
        }
