"""The one training loop.

It holds out part of the training data, trains on the rest until validation stops improving, returns to the
best epoch, and then refits: a few more epochs on all the training data, with a falling learning rate.
Test data is never read.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch

from kgx import progress
from kgx.arrays import Floats, Ints, Record
from kgx.data.interactions import Interactions
from kgx.errors import KgxError
from kgx.metrics.accuracy import accuracy
from kgx.recommenders.base import Queries
from kgx.recommenders.networks.adam import Adam
from kgx.recommenders.networks.base import Network
from kgx.recommenders.networks.batches import Sampler, split
from kgx.recommenders.networks.bpr import BprNetwork
from kgx.recommenders.ranking import rank
from kgx.recommenders.trained import CURVE_K, Trained, TrainingSettings

_USUAL_THREADS = torch.get_num_threads()


def train(model: Trained[Any], network_type: type[Network[Any]]) -> Record:
    """The network's exported arrays, its learning curve and how training ended."""
    settings: TrainingSettings = model.settings
    deadline = time.perf_counter() + (settings.time_budget or math.inf)
    rng = np.random.default_rng([model.seed % 2**64, 1])  # not the stream that the split draws from
    fitting, held_out = split(model.dataset.train, settings.validation, model.seed)
    judged = np.sort(rng.permutation(np.flatnonzero(held_out.user_counts))[: settings.validation_users])
    with _resources(settings) as device:
        trainer = Trainer(network_type(model.dataset, settings, rng, device), model.title, deadline)
        if settings.warm_start:
            first = BprNetwork(model.dataset, TrainingSettings(size=settings.size), rng, device)
            Trainer(first, model.title, deadline).run_out(fitting, settings.warm_start, 0)
            trainer.network.start_from(first.users.data, first.items.data)
        if not len(judged):
            stopped = trainer.run_out(fitting, settings.epochs, 0)
            outcome = {"curve": [], "best_epoch": len(trainer.seconds), "stopped": stopped}
        else:
            outcome = trainer.search(fitting, partial(_validate, model.score_users, fitting, held_out, judged))
            trainer.run_out(model.dataset.train, math.ceil(settings.refit * outcome["best_epoch"]), 0.75)
        timing = {"epoch_seconds": float(np.median(trainer.seconds)), "device": device.type}
        return {**trainer.export(), **outcome, **timing}


@contextmanager
def _resources(settings: TrainingSettings) -> Iterator[torch.device]:
    """The device. Sums round differently when split among threads, so their number is a setting."""
    has_gpu = settings.device != "cpu" and torch.cuda.is_available()
    if settings.device == "cuda" and not has_gpu:
        raise KgxError("The device is set to cuda, but torch finds no GPU here. Set it to auto or cpu.")
    torch.set_num_threads(settings.threads)
    try:
        yield torch.device("cuda" if has_gpu else "cpu")
    except torch.OutOfMemoryError:
        raise KgxError("The GPU is out of memory. Lower batch_size or size, or set device to cpu.") from None
    finally:
        torch.set_num_threads(_USUAL_THREADS)


def _validate(
    score_users: Callable[[Record, Ints], Floats],
    fitting: Interactions,
    held_out: Interactions,
    users: Ints,
    arrays: Record,
) -> dict[str, float]:
    queries = Queries.of_users(fitting, users)
    lists = rank(lambda some: score_users(arrays, some.users), queries, fitting.item_counts > 0, CURVE_K)
    per_user = accuracy(lists, fitting, held_out, CURVE_K).per_user
    return {name: float(per_user[f"{name}@{CURVE_K}"].mean()) for name in ("recall", "ndcg")}


class Trainer:
    def __init__(self, network: Network[Any], title: str, deadline: float) -> None:
        self.network, self.title, self.deadline = network, title, deadline
        self.settings: TrainingSettings = network.settings
        self.seconds: list[float] = []  # of each epoch
        self._adam = Adam(network)
        self._done = 0.0

    def search(self, fitting: Interactions, validate: Callable[[Record], dict[str, float]]) -> Record:
        """Train while Recall + NDCG on validation data improves, and leave the network at its best."""
        settings, sampler = self.settings, self._use(fitting)
        now = time.perf_counter()
        deadline = now + (self.deadline - now) / (1 + settings.refit)
        curve: list[dict[str, float]] = []
        best, best_quality, best_epoch, stopped = [], -math.inf, 0, "epochs"
        for epoch in range(1, settings.epochs + 1):
            # How long it will take is unknown, so the bar assumes that this epoch is not the best.
            end = min(settings.epochs, max(best_epoch, settings.epochs // 3) + settings.patience * settings.validate_every)
            loss = self._epoch(sampler, (1, 1), deadline, 0.75 * epoch / end)
            late = time.perf_counter() > deadline
            if epoch % settings.validate_every and epoch not in (1, settings.epochs) and not late:
                continue
            quality = validate(self.export())
            curve.append({"epoch": epoch, "loss": loss, **quality})
            if sum(quality.values()) > best_quality:
                best_quality, best_epoch = sum(quality.values()), epoch
                best = [value.detach().clone() for value in self._adam.parameters]
            if late or epoch - best_epoch >= settings.patience * settings.validate_every:
                stopped = "time_budget" if late else "patience"
                break
        for value, saved in zip(self._adam.parameters, best, strict=True):
            value.data.copy_(saved)
        return {"curve": curve, "best_epoch": best_epoch, "stopped": stopped}

    def run_out(self, train: Interactions, epochs: int, done: float) -> str:
        """Train for `epochs` while the learning rate falls to zero, and say what ended it."""
        sampler = self._use(train)
        for epoch in range(epochs):
            rates = (1 - epoch / epochs, 1 - (epoch + 1) / epochs)
            self._epoch(sampler, rates, self.deadline, done + (1 - done) * (epoch + 1) / epochs)
            if time.perf_counter() > self.deadline:
                return "time_budget"
        return "epochs"

    def export(self) -> Record:
        with torch.no_grad():
            arrays = {name: value.detach().cpu().numpy().copy() for name, value in self.network.export().items()}
        self._check(all(np.isfinite(array).all() for array in arrays.values()))
        return arrays

    def _use(self, train: Interactions) -> Sampler:
        self.network.use(train)
        return Sampler(train, self.settings.batch_size, self.settings.negatives, self.network.device)

    def _epoch(self, sampler: Sampler, rates: tuple[float, float], deadline: float, done: float) -> float:
        """One pass, with the learning rate scaled from the first of `rates` to the second. The mean loss."""
        started, losses = time.perf_counter(), []
        self.network.start_epoch()
        for step, batch in enumerate(sampler.epoch(self.network.rng)):
            self._done += max(done - self._done, 0) / (sampler.steps - step)
            progress.report(f"Training {self.title}", self._done)
            loss = self.network.loss(batch)
            losses.append(loss.item())
            self._check(math.isfinite(losses[-1]))
            self._adam.descend(loss, rates[0] + (rates[1] - rates[0]) * step / sampler.steps)
            if time.perf_counter() > deadline:
                break
        self.seconds.append(time.perf_counter() - started)
        return float(np.mean(losses))

    def _check(self, healthy: bool) -> None:
        if not healthy:
            raise KgxError(
                f"Training {self.title} diverged at a learning rate of {self.settings.learning_rate:g}. "
                "Lower learning_rate."
            )
