"""The training loop of all networks.

It holds out part of the training data, trains on the rest until validation stops improving, returns to the
best epoch, and then refits: more epochs on all the training data, while the learning rate falls to zero.
Test data is never read.
"""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch.optim.adam import adam

from kgx.core.arrays import Ints
from kgx.core.interactions import Interactions
from kgx.recommenders.accuracy import accuracy
from kgx.recommenders.networks.base import Batches, BprNetwork, Learner, Network
from kgx.recommenders.networks.batches import split
from kgx.recommenders.networks.settings import CURVE_K, GraphSettings, LoopSettings, TrainingSettings
from kgx.recommenders.ranking import Queries, rank
from kgx.storage.cache import Record
from kgx.training.device import torch_device
from kgx.training.early_stopping import EarlyStopping

if TYPE_CHECKING:
    from kgx.recommenders.trained import Trained

_MOST_GROWTH = 100  # of one step's loss over the first step's, before training counts as diverged
_DENSE_RATE = 0.005  # a dense layer touches every score, so it can't take the steps that one vector can
_ADAM: dict[str, Any] = {
    "beta1": 0.9,
    "beta2": 0.999,
    "eps": 1e-8,
    "weight_decay": 0,
    "amsgrad": False,
    "maximize": False,
}

_log = logging.getLogger("kgx")


def train(model: Trained[Any], network_type: type[Learner]) -> Record:
    """The network's exported arrays, its learning curve and how training ended."""
    settings: LoopSettings = model.settings
    started, budget = time.perf_counter(), settings.time_budget or math.inf
    rng = np.random.default_rng([model.seed, 1])  # not the stream that the split draws from
    fitting, held_out = split(model.dataset.train, settings.validation, model.seed)
    judged = np.sort(rng.permutation(np.flatnonzero(held_out.user_counts))[: settings.validation_users])
    with torch_device(settings.device, settings.threads) as device:
        network = network_type(model.dataset, settings, rng, device)
        if isinstance(network, Network) and isinstance(settings, GraphSettings) and settings.warm_start:
            first = TrainingSettings(
                size=settings.size,
                epochs=settings.warm_start,
                learning_rate=0.02,
                sample_limit=settings.sample_limit,
            )
            bpr = BprNetwork(model.dataset, first, rng, device)
            Trainer(bpr, f"BPR for {model.title}", started + budget / 4).anneal(
                fitting, first.most_epochs(len(fitting))
            )
            for vectors, learnt in zip(network.free_vectors(), bpr.free_vectors(), strict=True):
                vectors.data.copy_(learnt.data)
        trainer = Trainer(network, model.title, started + budget)
        if (epochs := settings.most_epochs(len(fitting))) < settings.epochs:
            trainer.stopped = "sample_limit"
            _log.warning(
                f"On this much data, sample_limit gives {model.title} {epochs} of its {settings.epochs} epochs."
            )
        if len(judged):
            trainer.fit(fitting, epochs, partial(_validate, model, fitting, held_out, judged))
            trainer.anneal(model.dataset.train, math.ceil(settings.refit * len(trainer.seconds)))
        else:
            trainer.anneal(model.dataset.train, epochs)
        timing = {"epoch_seconds": float(np.median(trainer.seconds)), "device": device.type}
        return {**trainer.export(), **trainer.stopping.outcome(trainer.stopped), **timing}


def _validate(
    model: Trained[Any], fitting: Interactions, held_out: Interactions, users: Ints, arrays: Record
) -> dict[str, float]:
    queries, known_items = Queries.of_users(fitting, users), fitting.item_counts > 0
    lists = rank(model.scorer(arrays, fitting), queries, known_items, CURVE_K)
    per_user = accuracy(lists, fitting, held_out, CURVE_K).values
    return {name: float(per_user[f"{name}@{CURVE_K}"].mean()) for name in ("recall", "ndcg")}


class Adam:
    """torch's fused Adam, called as a function. Its class imports torch's compiler, which takes a second."""

    def __init__(self, network: Learner) -> None:
        self.parameters = [value for value in network.parameters() if value.requires_grad]
        rate, tables = network.settings.learning_rate, set(network.tables)
        self._rates = [rate if value in tables else min(rate, _DENSE_RATE) for value in self.parameters]
        self._states = [(torch.zeros_like(v), torch.zeros_like(v), v.new_zeros(())) for v in self.parameters]

    def step(self, loss: torch.Tensor, rate_share: float) -> None:
        """One optimiser step, at this share of the learning rate."""
        gradients = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
        for value, gradient, rate, (mean, square, steps) in zip(
            self.parameters, gradients, self._rates, self._states, strict=True
        ):
            tensors = [value.data], [gradient.contiguous()], [mean], [square]
            adam(*tensors, [], [steps], fused=True, lr=rate * rate_share, **_ADAM)


class Trainer:
    """Runs one network's epochs, until they are done or the clock reaches `deadline`."""

    def __init__(self, network: Learner, title: str, deadline: float) -> None:
        self.network, self.deadline = network, deadline
        self.settings = network.settings
        patience = self.settings.patience * self.settings.validate_every
        self.stopping = EarlyStopping(title, self.settings.learning_rate, patience)
        self.stopped = "epochs"  # the setting that ended the training
        self.seconds: list[float] = []  # of each epoch
        self._adam = Adam(network)
        self._started, self._done = time.perf_counter(), 0.0

    def fit(self, fitting: Interactions, epochs: int, validate: Callable[[Record], dict[str, float]]) -> None:
        """Train while Recall + NDCG on validation data improves, and leave the network at its best."""
        settings, sampler = self.settings, self._use(fitting)
        now, share = time.perf_counter(), 1 / (1 + settings.refit)
        deadline = now + share * (self.deadline - now)
        for epoch in range(1, epochs + 1):
            loss = self._epoch(sampler, (1, 1), deadline, share * epoch / epochs)
            late = time.perf_counter() > deadline
            if epoch % settings.validate_every and epoch not in (1, epochs) and not late:
                continue
            quality = validate(self.export())
            if self.stopping.record({"epoch": epoch, "loss": loss, **quality}, sum(quality.values())):
                best = [value.detach().clone() for value in self._adam.parameters]
            if late or self.stopping.is_out_of_patience:
                self.stopped = "time_budget" if late else "patience"
                break
        for value, saved in zip(self._adam.parameters, best, strict=True):
            value.data.copy_(saved)

    def anneal(self, train: Interactions, epochs: int) -> None:
        """Train for `epochs` while the learning rate falls to zero."""
        sampler, done = self._use(train), self._done
        for epoch in range(epochs):
            before, after = epoch / epochs, (epoch + 1) / epochs
            self._epoch(sampler, (1 - before, 1 - after), self.deadline, done + (1 - done) * after)
            if time.perf_counter() > self.deadline:
                self.stopped = "time_budget"
                break

    def export(self) -> Record:
        with torch.no_grad():
            arrays = {
                name: value.detach().cpu().numpy().copy() for name, value in self.network.export().items()
            }
        self.stopping.check(all(np.abs(array).max(initial=0) < 1e9 for array in arrays.values()))
        return arrays

    def _use(self, train: Interactions) -> Batches:
        self.network.use(train)
        return self.network.batches(train)

    def _epoch(self, sampler: Batches, shares: tuple[float, float], deadline: float, done: float) -> float:
        """One pass over the data. Returns its mean loss.

        The learning rate moves from the first of its `shares` to the second, and progress up to `done`.
        """
        started, losses = time.perf_counter(), []
        self.network.start_epoch()
        for step, batch in enumerate(sampler.epoch(self.network.rng)):
            self._done += (done - self._done) / (sampler.steps - step)
            of_budget = (time.perf_counter() - self._started) / max(self.deadline - self._started, 1e-9)
            self.stopping.report(max(self._done, of_budget))
            loss = self.network.loss(batch)
            losses.append(loss.item())
            self.stopping.check_loss(losses[-1], _MOST_GROWTH)
            self._adam.step(loss, shares[0] + (shares[1] - shares[0]) * step / sampler.steps)
            if time.perf_counter() > deadline:
                break
        self.seconds.append(time.perf_counter() - started)
        return float(np.mean(losses))
