"""What the recommenders that learn by gradient descent have in common.

A model has two halves. Its module here holds its settings, and scores with NumPy from the stored arrays.
Its network, in `networks`, needs torch and is imported only to train.
"""

from abc import abstractmethod
from collections.abc import Callable
from importlib import import_module
from pkgutil import resolve_name
from typing import ClassVar, TypeVar

from kgx.core.arrays import Floats, Ints
from kgx.core.interactions import Interactions
from kgx.recommenders.base import Recommender
from kgx.recommenders.networks.settings import LoopSettings
from kgx.recommenders.ranking import Queries
from kgx.storage.cache import Record

TrainingT = TypeVar("TrainingT", bound=LoopSettings)


class Trained(Recommender[TrainingT]):
    """Beside the model's arrays, `learnt` holds `curve`, `best_epoch`, `stopped` and `epoch_seconds`."""

    version = 2
    network: ClassVar[str]  # as `module:class` within `networks`

    def load_libraries(self) -> None:
        import_module("torch")

    def fit(self) -> Record:
        from kgx.recommenders.networks.training import train

        return train(self, resolve_name(f"kgx.recommenders.networks.{self.network}"))

    def scorer(self, arrays: Record, fitting: Interactions) -> Callable[[Queries], Floats]:
        """What validation ranks by, while a network that exports these arrays learns from `fitting`."""
        return lambda queries: self.score_users(arrays, queries.users)

    @staticmethod
    @abstractmethod
    def score_users(arrays: Record, users: Ints) -> Floats:
        """Known users by items, from the arrays that the network exported."""
