"""What the training loop asks of a network, the parts that networks share, and the simplest of them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from kgx.core.dataset import Dataset
from kgx.core.interactions import Interactions
from kgx.recommenders.networks.batches import Batch, Sampler
from kgx.recommenders.networks.settings import LoopSettings, TrainingSettings
from kgx.recommenders.networks.sparse import Pairs

_GROUPS_AT_ONCE = 2048


class Batches(Protocol):
    """The training data, cut into `steps` batches for each epoch."""

    steps: int

    def epoch(self, rng: np.random.Generator) -> Iterator[Any]: ...


class Learner(nn.Module, ABC):
    """A model to train. It draws only from `rng`: torch's own layers would use the global generator."""

    def __init__(
        self, dataset: Dataset, settings: LoopSettings, rng: np.random.Generator, device: torch.device
    ) -> None:
        super().__init__()
        self.settings, self.rng, self.device = settings, rng, device
        self.n_users, self.n_items = dataset.train.shape
        self.tables: list[Tensor] = []  # the parameters that hold a vector for each user, item or entity
        self.build(dataset)

    @abstractmethod
    def build(self, dataset: Dataset) -> None:
        """Create the parameters. Interactions come through `use`, never from the dataset."""

    @abstractmethod
    def use(self, train: Interactions) -> None:
        """Learn from these interactions from now on."""

    @abstractmethod
    def batches(self, train: Interactions) -> Batches:
        """What `loss` is to be given, from the interactions in use."""

    @abstractmethod
    def loss(self, batch: Any) -> Tensor:
        """What one optimiser step lowers."""

    @abstractmethod
    def export(self) -> dict[str, Tensor]:
        """What the recommender needs to score."""

    def start_epoch(self) -> None:
        """Update whatever is held fixed for an epoch."""

    def tensor(self, array: NDArray[Any]) -> Tensor:
        """On the device, and in single precision if it holds fractions."""
        return torch.as_tensor(
            array, dtype=torch.float32 if array.dtype.kind == "f" else None, device=self.device
        )

    def parameter(self, array: NDArray[Any]) -> nn.Parameter:
        return nn.Parameter(self.tensor(array.astype(np.float32)))

    def vectors(self, count: int, size: int) -> nn.Parameter:
        table = self.parameter(0.01 * self.rng.standard_normal((count, size), np.float32))
        self.tables.append(table)
        return table

    def weights(self, *shape: int) -> nn.Parameter:
        """Glorot's initial values, for matrices of inputs by outputs."""
        bound = np.sqrt(6 / (shape[-2] + shape[-1]))
        return self.parameter(self.rng.uniform(-bound, bound, shape))


class Network(Learner):
    """A model that learns to score a user's items above drawn ones."""

    settings: TrainingSettings

    @abstractmethod
    def forward(self, pairs: Pairs) -> Tensor:
        """The score of each (user, item) pair."""

    @abstractmethod
    def free_vectors(self) -> tuple[Tensor, Tensor]:
        """The users' and the items' own parameters, which a warm start overwrites."""

    def use(self, train: Interactions) -> None:
        # A vector is penalised as often as it is sampled, an item's once more as the negative.
        self.user_shares = self.tensor(train.user_counts / len(train))
        self.item_shares = self.tensor(train.item_counts / len(train) + 1 / self.n_items)

    def batches(self, train: Interactions) -> Batches:
        return Sampler(train, self.settings, self.device)

    def loss(self, batch: Batch) -> Tensor:
        scores = self(batch.pairs).view(len(batch.real), -1)
        # A large batch's pairs of a positive and a negative would take hundreds of megabytes. So a few groups
        # at a time give their loss and its slopes in the scores, and are done with.
        fits, slopes = [], []
        for some, real, unseen in zip(
            *(whole.split(_GROUPS_AT_ONCE) for whole in (scores.detach(), batch.real, batch.unseen)),
            strict=True,
        ):
            fit = self._fit(some.requires_grad_(), real, unseen) / batch.size
            slopes += torch.autograd.grad(fit, some)
            fits.append(fit.detach())
        sloped: Tensor = ((scores - scores.detach()) * torch.cat(slopes)).sum()  # 0, but with those slopes
        return torch.stack(fits).sum() + sloped + self.settings.regularisation * self.penalty()

    def _fit(self, scores: Tensor, real: Tensor, unseen: Tensor) -> Tensor:
        """The summed loss of these groups' interactions."""
        positives, negatives = scores[:, : real.shape[1]], scores[:, real.shape[1] :]
        # The same in expectation as drawing hard negatives more often (Rendle and Freudenthaler, 2014).
        weights = (self.settings.hardness * negatives.detach()).masked_fill(~unseen, -1e30).softmax(dim=1)
        return (self.ranking_loss(positives, negatives, weights * unseen) * real).sum()

    def ranking_loss(self, positives: Tensor, negatives: Tensor, weights: Tensor) -> Tensor:
        """For each positive, the weighted mean of `pair_loss` over its group's negatives."""
        return (self.pair_loss(positives[:, :, None] - negatives[:, None]) * weights[:, None]).sum(dim=2)

    def pair_loss(self, lead: Tensor) -> Tensor:
        """BPR's, for a positive that scores `lead` more than a negative."""
        return -functional.logsigmoid(lead)

    def penalty(self) -> Tensor:
        """The L2 penalty, before its weight."""
        return self.vector_penalty(*self.free_vectors())

    def vector_penalty(self, users: Tensor, items: Tensor) -> Tensor:
        return squares(users) @ self.user_shares + squares(items) @ self.item_shares


def squares(vectors: Tensor) -> Tensor:
    """The squared length of each vector."""
    return (vectors * vectors).sum(dim=-1)


class BprNetwork(Network):
    """Matrix factorisation: the simplest network, which also gives the others a warm start."""

    def build(self, dataset: Dataset) -> None:
        self.users = self.vectors(self.n_users, self.settings.size)
        self.items = self.vectors(self.n_items, self.settings.size)

    def batches(self, train: Interactions) -> Batches:
        # Each step updates every vector, which only large batches repay. This network needs little memory for them.
        return Sampler(train, self.settings, self.device, largest_batch=700_000)

    def forward(self, pairs: Pairs) -> Tensor:
        return pairs.dots(self.users, self.items)

    def free_vectors(self) -> tuple[Tensor, Tensor]:
        return self.users, self.items

    def export(self) -> dict[str, Tensor]:
        return {"user_vectors": self.users, "item_vectors": self.items}
