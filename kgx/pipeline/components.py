"""What the names in a run specification mean. A component is an algorithm under a name, with its settings."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from kgx.core.algorithm import Algorithm
from kgx.core.registry import Registry
from kgx.errors import KgxError
from kgx.explainers import DEFAULT_EXPLAINERS, EXPLAINERS
from kgx.explainers.from_file import ExplanationsFile
from kgx.io.loading import in_effect
from kgx.io.results.path_cells import id_lists_beside
from kgx.io.settings import DataSettings
from kgx.metrics import METRICS, OTHER_METRICS, Description, Metric, defined_by, describe
from kgx.metrics.base import MetricSettings
from kgx.pipeline.spec import RunSpec
from kgx.plugins import load_plugin, register
from kgx.recommenders import RECOMMENDERS
from kgx.recommenders.base import AskingSpeed
from kgx.recommenders.from_file import FileSettings, ListsFile
from kgx.reranking.settings import RerankSettings
from kgx.settings import Settings, as_text, resolve
from kgx.storage.fingerprint import code_fingerprint
from kgx.text.sentences import SentenceSettings

MAX_SEED = 2**31 - 1

# Settings that belong to no algorithm.
_GENERAL: dict[str, type[Settings]] = {
    "data": DataSettings,
    "metrics": MetricSettings,
    "rerank": RerankSettings,
    "sentences": SentenceSettings,
}


@dataclass(frozen=True)
class Component:
    """A recommender or an explainer, as one run uses it."""

    name: str
    method: str  # the algorithm's own name, which a variant's is not; empty for a file
    kind: type[Algorithm[Any]]
    settings: Any
    code: str  # the fingerprint of its class

    @property
    def is_file(self) -> bool:
        return not self.method

    @property
    def title(self) -> str:
        """Its name as people write it: "TransE", "TransE (oriented)", or for a variant, "wide (TransE)"."""
        title = self.kind.title_under(self.settings) or self.method
        return self.name if self.is_file else title if self.name == self.method else f"{self.name} ({title})"

    @property
    def is_renamed(self) -> bool:
        """Whether its name alone would not say which method it is."""
        return not self.is_file and self.title != (self.kind.title or self.name)

    @property
    def label(self) -> str:
        """Its name, or its title if the name would mislead: for the names of files."""
        return self.title if self.is_renamed else self.name

    def files(self) -> list[Path]:
        """The files that it reads."""
        return [*map(Path, self.kind.input_files), *map(Path, self.settings.files().values())]

    def with_paths(self, move: Callable[[Path], Path]) -> Component:
        """A copy whose settings name each file where `move` puts it."""
        moved = {option: str(move(Path(file))) for option, file in self.settings.files().items()}
        return replace(self, settings=self.settings.model_copy(update=moved))


class Components:
    """All that a run can name: built-in algorithms, plug-ins, variants, outside files and metrics."""

    def __init__(self, spec: RunSpec) -> None:
        self._spec = spec
        for file in (plugin for plugin in spec.plugins if isinstance(plugin, str)):
            load_plugin(file)
        # Extensions, so that a class passed to one workspace is not offered by others.
        registries = self._recommenders, self._explainers, self._metrics = (
            RECOMMENDERS.extension(),
            EXPLAINERS.extension(),
            METRICS.extension(),
        )
        for plugin in (plugin for plugin in spec.plugins if not isinstance(plugin, str)):
            register(plugin, registries)
        self._made: dict[str, Component] = {}
        self._check()

    def recommenders(self) -> list[str]:
        files = [*self._spec.lists, *self._spec.explanations]
        return list(dict.fromkeys([*self._algorithms(self._recommenders), *files]))

    def explainers(self, recommender: str | None = None) -> list[str]:
        """All explainers, or those that apply to this recommender."""
        names = [*self._algorithms(self._explainers), *self._spec.explanations]
        return [name for name in names if recommender is None or self.applies(recommender, name)]

    def default_explainer(self, recommender: str) -> str:
        if recommender in self._spec.explanations:  # the file explains its own lists
            return recommender
        return next(name for name in DEFAULT_EXPLAINERS if self.applies(recommender, name))

    def recommender(self, name: str) -> Component:
        if file := self._spec.lists.get(name) or self._spec.explanations.get(name):
            return self._file(name, ListsFile, file)
        return self._algorithm(self._recommenders, name)

    def explainer(self, name: str) -> Component:
        if file := self._spec.explanations.get(name):
            return self._file(name, ExplanationsFile, file)
        return self._algorithm(self._explainers, name)

    def __getitem__(self, name: str) -> Component:
        """The recommender of this name, or else the explainer."""
        return self.explainer(name) if self._method(name) in self._explainers else self.recommender(name)

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """The explanation metrics, by name, under the definitions that the settings choose."""
        settings = self.settings_of("metrics")
        return {name: defined_by(settings, name, self._metrics) for name in self._metrics}

    def describe(self, metric: str) -> Description:
        """Any metric's title and definition."""
        return describe(metric, self.metrics if metric in self.metrics else self._metrics)

    def sources(self) -> dict[str, str]:
        """Whose definition each explanation metric follows. That of a plug-in is its author's, and is left out."""
        return {name: one.source for name, one in self.metrics.items() if one.source}

    def credited(self, metric: str) -> str:
        """A metric's title for a chart, which may be shown without its definition: "LIR (Zanon et al.)"."""
        title, source = self.describe(metric).title, self.sources().get(metric, "")
        return f"{title} ({source})" if source and not title.endswith(")") else title

    def sources_note(self) -> str:
        """`sources` as a sentence."""
        names: dict[str, list[str]] = {}
        for name, source in self.sources().items():
            names.setdefault(source, []).append(name)
        return "Definitions: " + "; ".join(f"{', '.join(own)} by {whom}" for whom, own in names.items()) + "."

    def title(self, name: str) -> str:
        return self[name].title if self.is_algorithm(name) else name

    def is_algorithm(self, name: str) -> bool:
        """Whether this names a recommender or an explainer that is not a file."""
        return not self._is_file(name) and self._names_algorithm(name)

    def is_built_in(self, name: str) -> bool:
        """Whether this names one of kgx's own algorithms, or a variant of one."""
        method = self._method(name)
        return self.is_algorithm(name) and any(
            method in registry.built_in and method not in registry.added
            for registry in (self._recommenders, self._explainers)
        )

    def owners(self) -> list[str]:
        """Every name that has settings."""
        names = dict.fromkeys([*self._recommenders, *self._explainers, *self._spec.variants])
        return [*_GENERAL, *(name for name in names if not self._is_file(name))]

    def settings_type(self, name: str) -> type[Settings]:
        if name in _GENERAL:
            return _GENERAL[name]
        if not self.is_algorithm(name):
            owners = ", ".join(self.owners())
            raise KgxError(f"Nothing called {name!r} has settings. Write NAME.option, with one of: {owners}.")
        method = self._method(name)
        return (self._recommenders if method in self._recommenders else self._explainers)[
            method
        ].settings_type

    def settings_of(self, name: str) -> Any:
        """The typed settings of an algorithm, or of `data`, `metrics`, `rerank` or `sentences`."""
        settings = resolve(self.settings_type(name), name, self._spec.settings)
        return in_effect(self._spec.dataset, settings) if isinstance(settings, DataSettings) else settings

    def names_a_file(self, key: str) -> bool:
        """Whether the setting `NAME.option` is a path on this machine, which a visitor must never choose."""
        name, _, option = key.rpartition(".")
        return option in self.settings_type(name).file_options()

    def shareable_settings(self) -> dict[str, str]:
        """The run's settings as text, without those that name a file."""
        return {
            key: as_text(value) for key, value in self._spec.settings.items() if not self.names_a_file(key)
        }

    def applies(self, recommender: str, explainer: str) -> bool:
        if explainer in self._spec.explanations:
            return True
        kind = ListsFile if self._is_file(recommender) else self._kind(self._recommenders, recommender)
        return bool(self._kind(self._explainers, explainer).applies_to(kind))

    def pairs(self, recommenders: Sequence[str], explainers: Sequence[str]) -> list[tuple[str, str]]:
        """The combinations that apply. An unknown name, or an explainer that applies to none, is refused."""
        for name in recommenders:
            self.recommender(name)
        pairs = [(r, e) for r in recommenders for e in explainers if self.applies(r, e)]
        for name in explainers:
            if recommenders and all(explainer != name for _, explainer in pairs):
                able = ", ".join(r for r in self.recommenders() if self.applies(r, name)) or "none here"
                raise KgxError(
                    f"{name} can't explain {recommenders[0]}. The recommenders that it can: {able}."
                )
        return pairs

    def serves_new_histories(self, recommender: str) -> bool:
        return (
            self._is_recommender(recommender)
            and self._kind(self._recommenders, recommender).serves_new_histories
        )

    def asking_speed(self, recommender: str) -> AskingSpeed | None:
        """None for a recommender that can't be asked about other histories."""
        can_ask = self.serves_new_histories(recommender)
        return self._kind(self._recommenders, recommender).asking_speed if can_ask else None

    def check_serves(self, recommender: str) -> None:
        """Refuse a recommender that can't serve a new history, and name those that can."""
        title = self.recommender(recommender).title
        if not self.serves_new_histories(recommender):
            able = ", ".join(filter(self.serves_new_histories, self.recommenders()))
            raise KgxError(f"{title} can't serve a history it was not trained on. These can: {able}.")

    def _is_file(self, name: str) -> bool:
        return name in self._spec.lists or name in self._spec.explanations

    def _is_recommender(self, name: str) -> bool:
        return not self._is_file(name) and self._method(name) in self._recommenders

    def _names_algorithm(self, name: str) -> bool:
        return self._method(name) in self._recommenders or self._method(name) in self._explainers

    def _method(self, name: str) -> str:
        return self._spec.variants.get(name, name)

    def _algorithms(self, registry: Registry[Any]) -> Iterator[str]:
        yield from registry
        yield from (name for name, method in self._spec.variants.items() if method in registry)

    def _kind(self, registry: Registry[Any], name: str) -> Any:
        return registry[self._method(name)]

    def _algorithm(self, registry: Registry[Any], name: str) -> Component:
        kind = self._kind(registry, name)
        # Once, so that all stages of a run agree on a notebook class's fingerprint.
        if name not in self._made:
            self._made[name] = Component(
                name, self._method(name), kind, self.settings_of(name), code_fingerprint(kind)
            )
        return self._made[name]

    def _file(self, name: str, kind: type[Algorithm[Any]], file: str) -> Component:
        encoding, explains = self.settings_of("data").outside_encoding, name in self._spec.explanations
        settings = FileSettings(
            file=file,
            encoding=encoding,
            explains=explains and name not in self._spec.lists,
            id_lists=str(id_lists_beside(Path(file)) or ""),
        )
        return Component(name, "", kind, settings, code_fingerprint(kind))

    def _check(self) -> None:
        """Refuse a mistake now, even in a setting that this run would never read."""
        spec = self._spec
        if not 0 <= spec.seed <= MAX_SEED:
            raise KgxError(f"The seed must be between 0 and {MAX_SEED}; it is {spec.seed}.")
        for name in (*spec.lists, *spec.explanations):
            if self._names_algorithm(name) and (
                name not in RECOMMENDERS.replaceable or name in spec.variants
            ):
                raise KgxError(f"{name!r} is an algorithm's name. Give the outside file another.")
        for name, method in spec.variants.items():
            if name in (
                *_GENERAL,
                *(known for known in self._recommenders if known not in RECOMMENDERS.replaceable),
                *self._explainers,
                *OTHER_METRICS,
                *self._metrics,
                "none",
            ):
                raise KgxError(f"The name {name!r} already means something else. Give the variant another.")
            if not self.is_algorithm(name):
                known = ", ".join([*self._recommenders, *self._explainers])
                raise KgxError(
                    f"There is no algorithm {method!r} for the variant {name}. Choose from: {known}."
                )
        for name in {key.rpartition(".")[0] or key for key in spec.settings}:
            if name in spec.settings:
                raise KgxError(
                    f"A setting is written NAME.option, such as ease.regularisation; {name!r} is not."
                )
            resolve(self.settings_type(name), name, spec.settings)
