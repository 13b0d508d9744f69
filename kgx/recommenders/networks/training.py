"""The one training loop.

It holds out part of the training data, trains on the rest until validation stops improving, returns to the
best epoch, and then refits: more epochs on all the training data, while the learning rate falls to zero.
Test data is never read.
"""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from kgx import progress
from kgx.core.arrays import Ints
from kgx.core.interactions import Interactions
from kgx.errors import KgxError
from kgx.recommenders.accuracy import accuracy
from kgx.recommenders.networks.adam import Adam
from kgx.recommenders.networks.base import Network
from kgx.recommenders.networks.batches import Sampler, split
from kgx.recommenders.networks.bpr import BprNetwork
from kgx.recommenders.ranking import Queries, rank
from kgx.recommenders.trained import CURVE_K, GraphSettings, Trained, TrainingSettings
from kgx.storage.cache import Record
from kgx.training.device import torch_device

_BLOW_UP = 100  # Adam's steps are bounded, so a diverging loss grows huge long before it becomes NaN


def train(model: Trained[Any], network_type: type[Network[Any]]) -> Record:
    """The network's exported arrays, its learning curve and how training ended."""
    settings: TrainingSettings = model.settings
    started, budget = time.perf_counter(), settings.time_budget or math.inf
    rng = np.random.default_rng([model.seed, 1])  # not the stream that the split draws from
    fitting, held_out = split(model.dataset.train, settings.validation, model.seed)
    judged = np.sort(rng.permutation(np.flatnonzero(held_out.user_counts))[: settings.validation_users])
    with torch_device(settings.device, settings.threads) as device:
        network = network_type(model.dataset, settings, rng, device)
        if isinstance(settings, GraphSettings) and settings.warm_start:
            bpr = BprNetwork(
                model.dataset, TrainingSettings(size=settings.size, learning_rate=0.02), rng, device
            )
            Trainer(bpr, f"BPR for {model.title}", started + budget / 4).anneal(fitting, settings.warm_start)
            for vectors, first in zip(network.free_vectors(), bpr.free_vectors(), strict=True):
                vectors.data.copy_(first.data)
        trainer = Trainer(network, model.title, started + budget)
        if len(judged):
            trainer.search(fitting, partial(_validate, model, fitting, held_out, judged))
            trainer.anneal(model.dataset.train, math.ceil(settings.refit * len(trainer.seconds)))
        else:
            trainer.anneal(model.dataset.train, settings.epochs)
        timing = {"epoch_seconds": float(np.median(trainer.seconds)), "device": device.type}
        return {**trainer.export(), **trainer.outcome, **timing}


def _validate(
    model: Trained[Any], fitting: Interactions, held_out: Interactions, users: Ints, arrays: Record
) -> dict[str, float]:
    queries, known_items = Queries.of_users(fitting, users), fitting.item_counts > 0
    lists = rank(lambda some: model.score_users(arrays, some.users), queries, known_items, CURVE_K)
    per_user = accuracy(lists, fitting, held_out, CURVE_K).values
    return {name: float(per_user[f"{name}@{CURVE_K}"].mean()) for name in ("recall", "ndcg")}


class Trainer:
    def __init__(self, network: Network[Any], title: str, deadline: float) -> None:
        self.network, self.title, self.deadline = network, title, deadline
        self.settings: TrainingSettings = network.settings
        self.outcome: Record = {"curve": [], "stopped": "epochs"}
        self.seconds: list[float] = []  # of each epoch
        self._adam = Adam(network)
        self._first_loss: float | None = None
        self._done = 0.0

    def search(self, fitting: Interactions, validate: Callable[[Record], dict[str, float]]) -> None:
        """Train while Recall + NDCG on validation data improves, and leave the network at its best."""
        settings, sampler = self.settings, self._use(fitting)
        now, share = time.perf_counter(), 1 / (1 + settings.refit)
        deadline = now + share * (self.deadline - now)
        best, best_quality = [], -math.inf
        for epoch in range(1, settings.epochs + 1):
            loss = self._epoch(sampler, (1, 1), deadline, share * epoch / settings.epochs)
            late = time.perf_counter() > deadline
            if epoch % settings.validate_every and epoch not in (1, settings.epochs) and not late:
                continue
            quality = validate(self.export())
            self.outcome["curve"].append({"epoch": epoch, "loss": loss, **quality})
            if sum(quality.values()) > best_quality:
                best_quality, self.outcome["best_epoch"] = sum(quality.values()), epoch
                best = [value.detach().clone() for value in self._adam.parameters]
            if late or epoch - self.outcome["best_epoch"] >= settings.patience * settings.validate_every:
                self.outcome["stopped"] = "time_budget" if late else "patience"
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
                self.outcome["stopped"] = "time_budget"
                break

    def export(self) -> Record:
        with torch.no_grad():
            arrays = {
                name: value.detach().cpu().numpy().copy() for name, value in self.network.export().items()
            }
        self._check(all(np.abs(array).max(initial=0) < 1e9 for array in arrays.values()))
        return arrays

    def _use(self, train: Interactions) -> Sampler:
        self.network.use(train)
        return Sampler(train, self.settings, self.network.device)

    def _epoch(self, sampler: Sampler, paces: tuple[float, float], deadline: float, done: float) -> float:
        """One pass, whose share of the learning rate moves between the two `paces`. Returns the mean loss."""
        started, losses = time.perf_counter(), []
        self.network.start_epoch()
        for step, batch in enumerate(sampler.epoch(self.network.rng)):
            self._done += (done - self._done) / (sampler.steps - step)
            progress.report(f"Training {self.title}", self._done)
            loss = self.network.loss(batch)
            losses.append(loss.item())
            self._first_loss = self._first_loss or max(losses[-1], 1)
            self._check(losses[-1] < _BLOW_UP * self._first_loss)
            self._adam.descend(loss, paces[0] + (paces[1] - paces[0]) * step / sampler.steps)
            if time.perf_counter() > deadline:
                break
        self.seconds.append(time.perf_counter() - started)
        return float(np.mean(losses))

    def _check(self, healthy: bool) -> None:
        if not healthy:
            rate = self.settings.learning_rate
            raise KgxError(
                f"Training {self.title} diverged at a learning rate of {rate:g}. Lower learning_rate."
            )
