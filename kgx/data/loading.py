"""From a name or a folder to a `Dataset`. Files are parsed once per content; only that needs pandas."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from kgx import cache, paths
from kgx.arrays import Record
from kgx.data import limits, splits
from kgx.data.dataset import Dataset
from kgx.data.folders import DEMO, Folder, describe, locate
from kgx.data.graph import KnowledgeGraph
from kgx.data.interactions import Interactions
from kgx.data.settings import DataSettings
from kgx.data.vocabulary import Vocabulary
from kgx.files import content_digest, trying_to

VERSION = 10  # raise it when reading changes, so that cached datasets are not reused
DEMO_NOTICE = "The viewers are simulated and the film facts are model-written."

_folders, _contents, _graphs, _datasets = (cache.Memory(size) for size in (16, 4, 6, 12))


@dataclass(frozen=True, eq=False)
class _Content:
    """A folder's files as arrays: all that a seed, a split or a relation filter leaves alone."""

    record: Record

    def _vocabulary(self, name: str) -> Vocabulary:
        ids = self.record[f"{name}_ids"]
        return Vocabulary(ids, self.record.get(f"{name}_labels") or ids)

    @cached_property
    def users(self) -> Vocabulary:
        return self._vocabulary("user")

    @cached_property
    def items(self) -> Vocabulary:
        return self._vocabulary("item")

    @cached_property
    def interactions(self) -> Interactions:
        users, items, times = (self.record[name] for name in ("users", "items", "times"))
        return Interactions(users, items, times, (len(self.users), len(self.items)))

    @cached_property
    def graph(self) -> KnowledgeGraph:
        triples, entities, hierarchy = (self.record[name] for name in ("triples", "entities", "hierarchy"))
        return KnowledgeGraph(
            self._vocabulary("attribute"), self._vocabulary("relation"), triples, entities, hierarchy
        )


def load(source: str | Path, settings: DataSettings, seed: int) -> Dataset:
    """The demo, a downloaded or imported dataset, or a folder. The same object while its files stay."""
    state, folder = _look_at(source)
    settings = folder.manifest.completed(settings)
    reading = (state, settings.threshold, settings.encoding, settings.date_order)

    def build() -> Dataset:
        content = _contents.get(reading, lambda: _read(folder, settings))
        graph = content.graph
        if settings.exclude:
            key = (reading, frozenset(settings.exclude))
            graph = _graphs.get(key, lambda: content.graph.without(settings.exclude))
        return _split(folder, content, graph, settings, seed)

    return _datasets.get((state, settings, seed), build)


def in_effect(source: str | Path, settings: DataSettings) -> DataSettings:
    """`settings`, with the dataset's own defaults for the options that were not set."""
    return _look_at(source)[1].manifest.completed(settings)


def _look_at(source: str | Path) -> tuple[object, Folder]:
    path = locate(source)
    state = (path, _file_stats(path))
    return state, _folders.get(state, lambda: describe(path))


def open_folder(folder: Folder, seed: int = 0) -> Dataset:
    """The dataset as its manifest describes it, kept out of memory: for checking files before an import."""
    settings = folder.manifest.defaults()
    content = _read(folder, settings)
    return _split(folder, content, content.graph.without(settings.exclude), settings, seed)


def _file_stats(path: Path) -> frozenset[tuple[str, int, int, int]]:
    with trying_to(f"read {path}"):
        stats = [(entry.name, entry.stat()) for entry in os.scandir(path) if entry.is_file()]
    return frozenset((name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats)


def _read(folder: Folder, settings: DataSettings) -> _Content:
    def parse() -> Record:
        from kgx.data.layouts import parse_folder

        return parse_folder(folder, settings)

    for path in folder.files.values():  # before the digests, which take long for a file too large to read
        with limits.reading(path):
            limits.check_size(path.name, path.stat().st_size)
    files = {role: (path.name, content_digest(path)) for role, path in folder.files.items()}
    options = (settings.threshold, settings.encoding, settings.date_order)
    stated = folder.manifest
    key = cache.fingerprint(
        VERSION, folder.layout, files, options, stated.columns, stated.kind, stated.guarded
    )
    return _Content(cache.stored("datasets", key, parse))


def _split(
    folder: Folder, content: _Content, graph: KnowledgeGraph, settings: DataSettings, seed: int
) -> Dataset:
    rows, record = content.interactions, content.record
    in_test = splits.held_out(rows, record["in_test"] if "test" in folder.files else None, settings, seed)
    in_valid = record["in_valid"] & splits.is_given(settings, "test" in folder.files)
    in_train = ~(in_test | in_valid) if settings.validation == "apart" else ~in_test
    is_demo = folder.path == paths.BUNDLED_DATA / DEMO
    notice = record["notice"] if folder.manifest.notice is None else folder.manifest.notice
    return Dataset(
        name=folder.path.name,
        users=content.users,
        items=content.items,
        train=rows.select(in_train),
        test=rows.select(in_test),
        graph=graph,
        kind="film" if is_demo else record["kind"],
        notice=DEMO_NOTICE if is_demo else notice,
        dropped=record["dropped"],
        validation_rows=rows.select(in_valid),
    )
