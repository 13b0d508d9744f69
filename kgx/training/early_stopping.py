"""What every training loop keeps track of: its learning curve, its best epoch, and when to stop."""

import math

from kgx import progress
from kgx.errors import KgxError
from kgx.storage.cache import Record


class Diverged(KgxError):
    """The loss or the parameters grew out of bounds."""


class EarlyStopping:
    """The learning curve of one training, which should stop `patience` epochs after its best one.

    With a patience of 0 it never stops early, and the latest epoch counts as the best.
    """

    def __init__(self, title: str, learning_rate: float, patience: int) -> None:
        self.curve: list[Record] = []  # a point for each validation
        self.best_epoch = 0
        self._title, self._learning_rate, self._patience = title, learning_rate, patience
        self._best_quality = -math.inf
        self._first_loss = 0.0

    def record(self, point: Record, quality: float) -> bool:
        """Add a point, which names its `epoch`, to the curve. Returns whether it is the best so far."""
        self.curve.append(point)
        if is_best := not self._patience or quality > self._best_quality:
            self.best_epoch, self._best_quality = point["epoch"], quality
        return is_best

    @property
    def is_out_of_patience(self) -> bool:
        return bool(self.curve) and 0 < self._patience <= self.curve[-1]["epoch"] - self.best_epoch

    def outcome(self, stopped: str) -> Record:
        """What is stored beside a trained model. `stopped` names the setting that ended the training."""
        best = {"best_epoch": self.best_epoch} if self.curve else {}
        return {"curve": self.curve, **best, "stopped": stopped}

    def report(self, done: float) -> None:
        """Report progress. This is also where a cancelled training ends."""
        progress.report(f"Training {self._title}", done)

    def check_loss(self, loss: float, growth: float = math.inf) -> None:
        """Raise `Diverged` unless the loss is below `growth` times the first one, or times 1 if that is more.

        Adaptive optimisers take bounded steps, so their loss can grow huge and yet stay finite.
        """
        self._first_loss = self._first_loss or max(loss, 1)
        self.check(math.isfinite(loss) and loss < growth * self._first_loss)

    def check(self, healthy: bool) -> None:
        if not healthy:
            raise Diverged(
                f"Training {self._title} diverged at a learning rate of {self._learning_rate:g}. "
                "Lower learning_rate."
            )
