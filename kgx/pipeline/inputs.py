"""What a workspace starts from: data, settings, and the algorithms on offer. Nothing here trains or ranks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from kgx.core.algorithm import Algorithm
from kgx.core.dataset import Dataset
from kgx.errors import KgxError
from kgx.explainers import EXPLAINERS, AnyExplainer
from kgx.explainers.from_file import OutsideExplainer
from kgx.io import store
from kgx.io.folders import as_source
from kgx.io.loading import in_effect, load
from kgx.io.settings import DataSettings
from kgx.pipeline import options
from kgx.recommenders import RECOMMENDERS, AnyRecommender
from kgx.text.sentences import Wording


class Inputs:
    def __init__(
        self,
        source: str | Path = "demo",
        *,
        settings: Mapping[str, object] | None = None,
        seed: int = 0,
        lists: Mapping[str, str | Path] | None = None,
        explanations: Mapping[str, str | Path] | None = None,
        imports: bool = True,
    ) -> None:
        self.source = source if isinstance(source, str) else as_source(source)
        self.settings, self.seed = dict(settings or {}), seed
        options.check(self.settings, seed)
        self._dataset: Dataset | None = None
        self._imports = imports  # whether the files imported for this dataset are on offer too
        self.explanation_files = _files(
            store.imported_explanations(self.source) if imports else {}, explanations
        )
        self.list_files = _files(store.imported_lists(self.source) if imports else {}, lists)

    def changed(self, settings: Mapping[str, object] | None = None, seed: int | None = None) -> Self:
        """The same data under further settings or another seed."""
        return type(self)(
            self.source,
            settings={**self.settings, **(settings or {})},
            seed=self.seed if seed is None else seed,
            lists=self.list_files,
            explanations=self.explanation_files,
            imports=self._imports,
        )

    def settings_of(self, name: str) -> Any:
        """The typed settings of an algorithm, or of `data`, `metrics` or `sentences`."""
        settings = options.settings_of(name, self.settings)
        return in_effect(self.source, settings) if isinstance(settings, DataSettings) else settings

    @property
    def dataset(self) -> Dataset:
        # Not a cached_property: on Python 3.11 its one lock would make every visitor wait for one reading.
        if self._dataset is None:
            self._dataset = load(self.source, self.settings_of("data"), self.seed)
        return self._dataset

    @cached_property
    def wording(self) -> Wording:
        return options.wording(self.settings_of("sentences"))

    @property
    def outside_files(self) -> dict[str, Path]:
        """Every file that gives lists, by name."""
        return self.explanation_files | self.list_files

    def recommenders(self) -> list[str]:
        return list(dict.fromkeys([*RECOMMENDERS, *self.list_files, *self.explanation_files]))

    def explainers(self, recommender: str | None = None) -> list[str]:
        """All explainers, or those that apply to this recommender."""
        names = [*EXPLAINERS, *self.explanation_files]
        return [name for name in names if recommender is None or self._applies(recommender, name)]

    def title(self, name: str) -> str:
        """An algorithm's name as people write it, such as "TransE" or, by its settings, "TransE (oriented)"."""
        kind = options.algorithm(name)
        return (kind and kind.title_under(self.settings_of(name))) or name

    def variant_title(self, name: str) -> str:
        """The title, if the settings have made this algorithm into one that its name does not mean; else ""."""
        kind = options.algorithm(name)
        return title if kind and kind.title and (title := self.title(name)) != kind.title else ""

    def serves_new_histories(self, recommender: str) -> bool:
        return recommender in RECOMMENDERS and RECOMMENDERS[recommender].serves_new_histories

    def unfitted_recommender(self, name: str) -> AnyRecommender:
        return RECOMMENDERS[name](self.dataset, self.settings_of(name), self.seed)

    def unfitted_explainer(self, name: str) -> AnyExplainer:
        if name in self.explanation_files:
            return OutsideExplainer(
                self.dataset, self.explanation_files[name], self.settings_of("data").outside_encoding
            )
        return EXPLAINERS[name](self.dataset, self.settings_of(name), self.seed)

    def unfitted(self, name: str) -> Algorithm[Any]:
        """The recommender or explainer of this name."""
        return self.unfitted_recommender(name) if name in RECOMMENDERS else self.unfitted_explainer(name)

    def pairs(self, recommenders: Sequence[str], explainers: Sequence[str]) -> list[tuple[str, str]]:
        """The combinations that apply. A mistaken name is refused here, before any work starts."""
        for name in recommenders:
            self._check_recommender(name)
        pairs = [(r, e) for r in recommenders for e in explainers if self._applies(r, e)]
        for name in set(explainers) - {explainer for _, explainer in pairs} if recommenders else ():
            self._check_pair(recommenders[0], name)
        return pairs

    def check_serves(self, recommender: str) -> None:
        """Refuse, with the alternatives, a recommender that can't serve a new history."""
        self._check_recommender(recommender)
        if not self.serves_new_histories(recommender):
            able = ", ".join(filter(self.serves_new_histories, RECOMMENDERS))
            raise KgxError(
                f"{self.title(recommender)} can't serve a history it was not trained on. These can: {able}."
            )

    def _check_recommender(self, name: str) -> None:
        if name not in self.outside_files:
            _ = RECOMMENDERS[name]

    def _check_pair(self, recommender: str, explainer: str) -> None:
        if not self._applies(recommender, explainer):
            needed = " or ".join(EXPLAINERS[explainer].reads)
            raise KgxError(f"{explainer} reads the insides of {needed}, so it can't explain {recommender}.")

    def _applies(self, recommender: str, explainer: str) -> bool:
        reads = () if explainer in self.explanation_files else EXPLAINERS[explainer].reads
        return not reads or recommender in reads


def _files(imported: Mapping[str, Path], given: Mapping[str, str | Path] | None) -> dict[str, Path]:
    for name in given or ():
        if options.algorithm(name):
            raise KgxError(f"{name!r} is an algorithm's name. Give the outside file another.")
    return {**imported, **{name: Path(file) for name, file in (given or {}).items()}}
