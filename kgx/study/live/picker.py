"""For people who pick their own likes: a search of the catalogue, and their list with its explanations."""

from collections.abc import Sequence

import numpy as np

from kgx.core.vocabulary import search_key
from kgx.errors import KgxError, Remedy
from kgx.pipeline.spec import RunSpec
from kgx.study.model import MAX_LIKES, Item, Picking, Profile, Study
from kgx.study.stimuli import explained_profile
from kgx.workspace import Workspace

_MATCHES = 10


class Picker:
    def __init__(
        self, study: Study, picking: Picking, dataset: str = "", plugins: Sequence[str] = ()
    ) -> None:
        """Read the data and fit the models, so that no participant waits for that. `dataset` is where it moved."""
        spec = RunSpec().changed(
            dataset=dataset or picking.dataset,
            seed=picking.seed,
            variants=picking.variants,
            settings=picking.settings,
            plugins=list(plugins),
        )
        self._workspace = Workspace.of(spec)
        self._how = (
            study.recommender.name,
            list(study.titles),
            picking.k,
            picking.pictures,
            picking.unexplained,
        )
        data = self._workspace.dataset
        if data.fingerprint != study.made_with.get("data"):
            raise KgxError(
                f"The data of {data.name} is not what this study was made with. Name that data with ",
                Remedy("argument", "dataset"),
                ", or make a new study.",
            )
        # An item that nobody has had tells a recommender nothing.
        counts = data.train.item_counts
        by_popularity = np.argsort(-counts.astype(int), kind="stable")[: np.count_nonzero(counts)].tolist()
        self._labels = {data.items.ids[item]: data.items.labels[item] for item in by_popularity}
        self._keys = {id_: search_key(label) for id_, label in self._labels.items()}
        self.fewest, self.most = picking.fewest, min(MAX_LIKES, len(self._labels) - 1)
        self.profile("", list(self._labels)[: self.fewest])

    def search(self, text: str) -> list[Item]:
        """The best known items whose names have all these words, and first those that have just this name."""
        words = search_key(text).split()
        found = list(self._keys.items())
        for word in words:
            found = [(id_, key) for id_, key in found if word in key]
        typed = " ".join(words)
        if typed:
            found.sort(
                key=lambda one: (not f"{one[1]} (".startswith(f"{typed} ("), f" {typed}" not in f" {one[1]}")
            )
        return [Item(id=id_, label=self._labels[id_]) for id_, _ in found[:_MATCHES]]

    def accepts(self, likes: Sequence[str]) -> bool:
        return self.fewest <= len(self._labels.keys() & likes) == len(likes) <= self.most

    def profile(self, code: str, likes: Sequence[str]) -> Profile:
        return explained_profile(self._workspace, code, "", likes, *self._how)
