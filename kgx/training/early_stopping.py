"""What is done around every training, whoever runs the loop: progress, validation, stopping, divergence."""

import math
import time

from kgx import progress
from kgx.embeddings.link_prediction import LinkPrediction, Scorer
from kgx.embeddings.settings import TrainingSettings
from kgx.errors import KgxError
from kgx.storage.cache import Record

_BLOWN_UP = 10  # times the untrained loss; adaptive optimisers can fail without ever reaching infinity


class Diverged(KgxError):
    """The loss blew up."""


class Watch:
    def __init__(self, title: str, settings: TrainingSettings, validation: LinkPrediction) -> None:
        self.title, self.settings = title, settings
        self.curve: list[Record] = []  # each epoch's `seconds` leave its validation out
        self.best_epoch = 0
        self.best_quality: Record = {}
        self._validation = validation
        self._losses: list[float] = []
        self._untrained_loss = math.nan
        self._started = time.perf_counter()

    def step(self, loss: float, of_steps: int) -> None:
        """Note one step's mean loss. This is where training is cancelled."""
        if not self.curve and not self._losses:
            self._untrained_loss = loss
        self._losses.append(loss)
        self.check(math.isfinite(loss))
        self._report(len(self._losses) / of_steps)

    def epoch(self, scorer: Scorer) -> bool:
        """Note the end of an epoch, and say whether these are the vectors to keep so far."""
        loss = math.fsum(self._losses) / len(self._losses)
        self.check(loss <= _BLOWN_UP * max(self._untrained_loss, 1))
        point = {"epoch": len(self.curve) + 1, "seconds": time.perf_counter() - self._started, "loss": loss}
        quality = self._validation.metrics(scorer, lambda _: self._report(1))
        self.curve.append({**point, "hits@10": quality["hits@10"], "mrr": quality["mrr"]})
        self._losses, self._started = [], time.perf_counter()
        judged = self.settings.patience and self._validation.n_queries and self.best_epoch
        if not judged or quality["mrr"] > self.best_quality["mrr"]:
            self.best_epoch, self.best_quality = len(self.curve), quality
        return self.best_epoch == len(self.curve)

    @property
    def finished(self) -> bool:
        done = len(self.curve)
        return done == self.settings.epochs or 0 < self.settings.patience <= done - self.best_epoch

    def outcome(self) -> Record:
        stopped = "epochs" if len(self.curve) == self.settings.epochs else "patience"
        return {"curve": self.curve, "best_epoch": self.best_epoch, "stopped": stopped}

    def check(self, healthy: bool) -> None:
        if not healthy:
            raise Diverged(
                f"Training {self.title} diverged at a learning rate of {self.settings.learning_rate:g}. "
                "Lower learning_rate."
            )

    def _report(self, of_epoch: float) -> None:
        progress.report(f"Training {self.title}", (len(self.curve) + of_epoch) / self.settings.epochs)
