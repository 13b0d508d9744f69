import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from kgx import progress
from kgx.core.arrays import Floats, Ints
from kgx.core.interactions import History
from kgx.errors import KgxError
from kgx.recommenders.base import Recommender
from kgx.recommenders.inverse import invert_in_place
from kgx.recommenders.ranking import Queries, in_batches, single
from kgx.settings import Settings
from kgx.storage.cache import Record


class EaseSettings(Settings):
    regularisation: float = Field(500, ge=0.01, description="λ: higher values lean towards popular items.")
    memory_limit: float = Field(
        8,
        gt=0,
        description="Refuse to fit if it would take more gigabytes than this.",
        exclude=True,  # from cache keys: it changes no result
    )


class Ease(Recommender[EaseSettings]):
    """A linear item-to-item model in closed form (Steck 2019).

    With P = (XᵀX + λI)⁻¹, a history x scores x − xP / diag(P). When users are fewer than items, Woodbury's
    identity P = (I − XᵀKX)/λ with K = (XXᵀ + λI)⁻¹ needs only the smaller inverse.
    """

    title = "EASE"
    settings_type = EaseSettings
    uses_graph = False
    is_slow = False
    is_linear = True
    asking_speed = "quick"

    @property
    def _fewer_users(self) -> bool:
        return len(self.dataset.users) < len(self.dataset.items)

    def fit_inputs(self) -> tuple[object, ...]:
        return (self.dataset.interactions_fingerprint, self.settings)  # nothing here is random

    def fit(self) -> Record:
        by_item, penalty = self.dataset.train.by_item, self.settings.regularisation
        inverse = self._inverse_gram(csr_array(by_item.T) if self._fewer_users else by_item)
        if not self._fewer_users:
            return {"inverse": inverse, "diagonal": inverse.diagonal().copy()}
        blocks = (by_item[rows] for rows in in_batches(*by_item.shape))
        leverage = np.concatenate([block.multiply(block @ inverse).sum(axis=1) for block in blocks])
        return {"inverse": inverse, "diagonal": (1 - leverage) / penalty}

    def scores(self, queries: Queries) -> Floats:
        inverse, diagonal, own = self.learnt["inverse"], self.learnt["diagonal"], queries.histories.nonzero()
        if self._fewer_users:
            user_weights = queries.times(self.dataset.train.by_item).toarray() @ inverse
            scores: Floats = (self.dataset.train.by_item @ user_weights.T).T  # x − λxP
            scores[own] -= 1
            scores /= self.settings.regularisation * diagonal
        else:
            scores = queries.histories @ inverse
            scores /= -diagonal
        scores[own] += 1
        return single(scores)

    def score_changes(self, history: History, toggled: Ints, items: Ints) -> Floats:
        """Item h adds −P[h, i] / P[i, i] to the score of i."""
        inverse, diagonal, by_item = (
            self.learnt["inverse"],
            self.learnt["diagonal"][items],
            self.dataset.train.by_item,
        )
        if self._fewer_users:
            weights = (
                by_item[toggled] @ (by_item[items] @ inverse).T / (self.settings.regularisation * diagonal)
            )
        else:
            weights = inverse[np.ix_(items, toggled)].T / -diagonal
        return np.asarray(weights * np.where(np.isin(toggled, history.items), -1.0, 1.0)[:, None])

    def _inverse_gram(self, vectors: csr_array) -> Floats:
        """(VVᵀ + λI)⁻¹, computed within one square array."""
        size = vectors.shape[0]
        # Double precision keeps near ties in order; past this size, time and memory matter more.
        precision = np.dtype(np.float64 if size <= 8000 else np.float32)
        gigabytes = precision.itemsize * size**2 / 1e9
        if gigabytes > self.settings.memory_limit:
            raise KgxError(
                f"EASE needs {gigabytes:,.1f} GB for {len(self.dataset.users):,} users and "
                f"{len(self.dataset.items):,} items, and ease.memory_limit is {self.settings.memory_limit:g}. "
                "Use ease-approx, userknn or bpr instead, or raise the limit."
            )
        gram, transposed = np.empty((size, size), precision), csr_array(vectors.T)
        for rows in in_batches(size, size):
            progress.report("Counting pairs for EASE", rows.start / size)
            gram[rows] = (vectors[rows] @ transposed).toarray()
        gram[np.diag_indices(size)] += self.settings.regularisation
        invert_in_place(gram, "Fitting EASE")
        return gram
