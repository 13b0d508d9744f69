"""Matrix factorisation."""

from torch import Tensor

from kgx.core.dataset import Dataset
from kgx.recommenders.networks.base import Network
from kgx.recommenders.networks.sparse import Pairs
from kgx.recommenders.trained import TrainingSettings


class BprNetwork(Network[TrainingSettings]):
    def build(self, dataset: Dataset) -> None:
        self.users = self.vectors(self.n_users, self.settings.size)
        self.items = self.vectors(self.n_items, self.settings.size)

    def forward(self, pairs: Pairs) -> Tensor:
        return pairs.dots(self.users, self.items)

    def free_vectors(self) -> tuple[Tensor, Tensor]:
        return self.users, self.items

    def export(self) -> dict[str, Tensor]:
        return {"user_vectors": self.users, "item_vectors": self.items}
