"""What the embedding explainers share: getting vectors, testing them, and choosing paths by cosine."""

from functools import cached_property
from importlib import import_module
from pathlib import Path as FilePath
from typing import Literal, TypeVar

import numpy as np

from kgx import progress
from kgx.core.arrays import Bools, Ints
from kgx.core.explanation import Explanation, Kind, Node, Path
from kgx.core.interactions import History
from kgx.core.paths import fact_edge
from kgx.embeddings import link_prediction
from kgx.embeddings.link_prediction import split_triples
from kgx.embeddings.settings import TrainingSettings
from kgx.embeddings.vectors import Vectors, read_vectors
from kgx.explainers.base import Explainer, PostHocSettings
from kgx.explainers.cosine_search import CosineSearch, Found, PathSpace
from kgx.settings import file_setting
from kgx.storage.cache import Record

Part = Literal["validation", "test"]

BROUGHT = "These vectors come from a file and may have learnt from any triple, so no test set is left."


class EmbeddingSettings(TrainingSettings, PostHocSettings):
    vectors: str = file_setting(description="A .npz file as `kgx embed` writes, to use in place of training.")


EmbeddingSettingsT = TypeVar("EmbeddingSettingsT", bound=EmbeddingSettings)


class EmbeddingExplainer(Explainer[EmbeddingSettingsT]):
    """Chooses the path whose vector has the highest cosine with the user's (Zanon et al., 2024).

    user = Σ history items          path = Σ its nodes + Σ its relations

    `learnt` holds the `table` of vectors and, after training, `curve`, `best_epoch`, `stopped` and `device`.
    """

    version = 2

    @classmethod
    def title_under(cls, settings: EmbeddingSettingsT) -> str:
        if settings.vectors:
            return f"{cls.title} ({FilePath(settings.vectors).name})"
        return f"{cls.title} (oriented)" if settings.is_oriented else cls.title

    @property
    def model(self) -> str:
        """The scoring function that trains the vectors."""
        return self.title

    def fit_inputs(self) -> tuple[object, ...]:
        graph = (self.dataset.graph.fingerprint, self.dataset.items.ids if self.settings.vectors else ())
        if self.settings.vectors:
            return graph
        return (
            *graph,
            self.model,
            self.settings.model_dump(include=set(TrainingSettings.model_fields)),
            self.seed,
        )

    def load_libraries(self) -> None:
        if not self.settings.vectors:
            import_module("torch")

    def fit(self) -> Record:
        graph = self.dataset.graph
        if self.settings.vectors:
            return {"table": read_vectors(FilePath(self.settings.vectors), self.dataset)}
        if not len(graph.triples):
            return {"table": np.zeros((graph.n_entities + len(graph.relations), 1), np.float32)}
        progress.report(f"Training {self.model}", 0)
        if self.settings.trainer == "pykeen":
            from kgx.embeddings.pykeen_bridge import train
        else:
            from kgx.embeddings.training import train
        return train(self.model, split_triples(graph, self.seed), self.settings, self.seed)

    @cached_property
    def vectors(self) -> Vectors:
        return Vectors(self.dataset.graph, self.learnt["table"])

    def link_prediction(self, part: Part = "test") -> Record:
        """Filtered `hits@n` and `mrr`. This takes as long as training, so it is no part of `fit`."""
        if "curve" not in self.learnt:
            return link_prediction.untested(BROUGHT if self.settings.vectors else link_prediction.NO_TEST)
        from kgx.embeddings.training import assess

        split = split_triples(self.dataset.graph, self.seed)
        return self.learnt.get(part) or assess(
            self.model, self.vectors, split, getattr(split, part), self.settings
        )

    def candidates(self, history: History, items: Ints, limit: int) -> list[list[Explanation]]:
        search = CosineSearch(self.space, history)
        return [
            [self._explanation(search, item, found) for found in search.best(item, limit, self._rare)]
            for item in items.tolist()
        ]

    @cached_property
    def space(self) -> PathSpace:
        return PathSpace(self.vectors, self.graph)

    @cached_property
    def _rare(self) -> Bools:
        return self.graph.reach().df <= self.settings.highest_df(self.graph)

    def _explanation(self, search: CosineSearch, item: int, found: Found) -> Explanation:
        graph, positions = self.graph, found.facts.tolist()
        nodes = []
        for position in positions[::2]:
            start = int(graph.facts.items[position])
            kind = Kind.HISTORY if search.recency[start] >= 0 else Kind.ITEM
            nodes += [Node(kind, start), Node(Kind.ATTRIBUTE, int(graph.facts.attributes[position]))]
        path = Path(
            (*nodes, Node(Kind.ITEM, item)), tuple(fact_edge(graph, position) for position in positions)
        )
        return Explanation(item, (path,), found.cosine, self._terms(search, found))

    def _terms(self, search: CosineSearch, found: Found) -> tuple[tuple[str, float], ...]:
        """The cosine is a sum over the path's parts, of each one's length along the user over the path's."""
        parts = self.vectors.table[self.space.parts(found.facts[None])[0]].astype(np.float64)
        whole = parts.sum(axis=0)
        shares = (
            parts @ search.user / (np.sqrt((whole @ whole) * (search.user @ search.user)) or 1)
        ).tolist()
        return (
            ("cosine", found.cosine),
            ("from items", sum(shares[::4])),
            ("from attributes", sum(shares[2::4])),
            ("from relations", sum(shares[1::2])),
        )
