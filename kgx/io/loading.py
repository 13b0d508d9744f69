"""From a name or a folder to a `Dataset`. Files are parsed once per content; only that needs pandas."""

import re
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from kgx import progress
from kgx.core.accounts import Account
from kgx.core.dataset import Dataset
from kgx.core.graph import AsStored, KnowledgeGraph
from kgx.core.interactions import Interactions, Tags
from kgx.core.vocabulary import Vocabulary
from kgx.io import splits
from kgx.io.folders import DEMO, READING, VERSION, Folder, contents, describe, locate
from kgx.io.manifest import read_manifest
from kgx.io.settings import DataSettings
from kgx.io.tables import limits
from kgx.storage import cache, locations
from kgx.storage.cache import Record
from kgx.storage.files import ChangedError, content_digest, settled_state, unchanged
from kgx.storage.fingerprint import fingerprint

DEMO_NOTICE = "The viewers are simulated and the film facts are model-written."
_PARTS = ("train", "test", "validation")
_PARSING = 0.8  # of the time that a first reading takes; the rest goes to the split
_STORED_FROM = 2_000_000  # interactions; fewer are split sooner than a stored split is read
_DIGEST_STORED_FROM = 50_000_000  # bytes; a smaller file is hashed in no time


@dataclass(frozen=True, eq=False)
class _Content:
    """A folder's files as arrays, before they are split and before any relation is left out."""

    key: str  # of the record in the cache
    record: Record
    classes_by_name: bool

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
        names = self._vocabulary("attribute"), self._vocabulary("relation")
        stored = AsStored(self.record["inverses"], self.record["stored_degrees"])
        return KnowledgeGraph(*names, triples, entities, hierarchy, self.classes_by_name, stored)


def load(source: str | Path, settings: DataSettings, seed: int) -> Dataset:
    """The demo, a downloaded or imported dataset, or a folder. The same object while its files stay."""
    path = locate(source)
    state = (path, contents(path))
    settings = cache.remember("folders", state, lambda: read_manifest(path)).completed(settings)

    def build() -> Dataset:
        folder = describe(path, settings)
        reading = (state, tuple(folder.sources), settings.threshold, settings.encoding, settings.date_order)
        content = cache.remember("contents", reading, lambda: _read(folder, settings))
        graph = content.graph
        if settings.exclude:
            key = (reading, frozenset(settings.exclude))
            graph = cache.remember("graphs", key, lambda: content.graph.without(settings.exclude))
        return _split(folder, content, graph, settings, seed)

    return cache.remember("datasets", (state, settings, seed), build)


def in_effect(source: str | Path, settings: DataSettings) -> DataSettings:
    """`settings`, with the dataset's own defaults for the options that were not set."""
    path = locate(source)
    return cache.remember("folders", (path, contents(path)), lambda: read_manifest(path)).completed(settings)


def open_folder(folder: Folder, seed: int = 0) -> Dataset:
    """The dataset as its manifest describes it, kept out of memory: for checking files before an import."""
    settings = folder.manifest.defaults()
    content = _read(folder.checked(), settings)
    return _split(folder, content, content.graph.without(settings.exclude), settings, seed)


def _read(folder: Folder, settings: DataSettings) -> _Content:
    with suppress(ChangedError):
        return _read_once(folder, settings)
    return _read_once(folder, settings)


def _read_once(folder: Folder, settings: DataSettings) -> _Content:
    digests = {source.path: _digest(source.path, folder) for _, source in folder.sources}

    def parse() -> Record:
        from kgx.io.layouts import parse_folder

        with ExitStack() as stack:
            for path, digest in digests.items():
                stack.enter_context(unchanged(path, digest))
            return parse_folder(folder, settings)

    tables = [(role, source.name, digests[source.path]) for role, source in folder.sources]
    options = (settings.threshold, settings.encoding, settings.date_order)
    stated = folder.manifest.model_dump(include={"columns", "facts", "kind", "guarded", "verbatim"})
    key = fingerprint(VERSION, folder.layout, tables, options, stated)
    by_name = folder.manifest.classes_by_name
    with progress.part(0, _PARSING):
        record = cache.stored("datasets", key, parse)
    return _Content(key, record, folder.layout == "paper" if by_name is None else by_name)


def _digest(path: Path, folder: Folder) -> str:
    with limits.reading(path):
        size = path.stat().st_size
    limits.check_size(path.name, size)  # before the digest, which takes long for a huge file
    if path.parent == folder.path:
        folder.manifest.check_not_truncated(path)
    if size < _DIGEST_STORED_FROM or not (state := settled_state(path)):
        return content_digest(path)
    key = fingerprint(str(path), state)
    return str(cache.stored("digests", key, lambda: {"digest": content_digest(path)})["digest"])


def _split(
    folder: Folder, content: _Content, graph: KnowledgeGraph, settings: DataSettings, seed: int
) -> Dataset:
    """The dataset under this split. A large one's is stored, so that later runs only map it."""
    rows, record, has_test_file = content.interactions, content.record, "test" in folder.tables
    is_given = splits.is_given(settings, has_test_file)

    def made() -> Dataset:
        in_test = splits.held_out(rows, record["in_test"] if has_test_file else None, settings, seed)
        in_valid = record["in_valid"] & is_given
        in_train = ~(in_test | in_valid) if settings.validation == "apart" else ~in_test
        return _dataset(folder, content, graph, settings, *map(rows.select, (in_train, in_test, in_valid)))

    def to_store() -> Record:
        progress.report(READING, _PARSING)
        data = made()
        progress.report(READING, (1 + _PARSING) / 2)
        parts = {name: getattr(data, name).to_record() for name in _PARTS}
        arrays = {f"{name}.{column}": part[column] for name, part in parts.items() for column in part}
        return arrays | {"fingerprint": data.interactions_fingerprint}

    if len(rows) < _STORED_FROM:
        return made()
    options = settings.model_dump(include={"split", "test_share", "folds", "fold", "validation"})
    stored = cache.stored("splits", fingerprint(content.key, options, None if is_given else seed), to_store)
    parts = ({column.removeprefix(f"{name}."): array for column, array in stored.items()} for name in _PARTS)
    data = _dataset(
        folder, content, graph, settings, *(Interactions.from_record(p, rows.shape) for p in parts)
    )
    vars(data)["interactions_fingerprint"] = stored["fingerprint"]  # where the cached property is kept
    return data


def _dataset(
    folder: Folder, content: _Content, graph: KnowledgeGraph, settings: DataSettings, *parts: Interactions
) -> Dataset:
    """The dataset with these training, test and validation rows."""
    (train, test, validation), record, has_test_file = parts, content.record, "test" in folder.tables
    is_demo = folder.path == locations.BUNDLED_DATA / DEMO
    notices = [DEMO_NOTICE if is_demo else folder.manifest.notice or "", record["notice"]]
    if not splits.is_given(settings, has_test_file) and settings.test_share:
        notices.append(splits.shortage(train, test, settings))
    accounts = [Account(**account) for account in record["accounts"]]
    named = {account.name for account in accounts}
    accounts += [Account(name, remark=why) for name, why in folder.unread.items() if name not in named]
    return Dataset(
        name=folder.path.name,
        users=content.users,
        items=content.items,
        train=train,
        test=test,
        graph=graph,
        kind="film" if is_demo else record["kind"],
        notice=" ".join(_distinct_sentences(notices)),
        dropped=record["dropped"],
        validation_rows=validation,
        user_columns=record["user_columns"],
        tags=Tags(*(record[f"tag_{name}"] for name in Tags._fields)) if "tag_users" in record else None,
        layout=record["layout"],
        accounts=[account for account in accounts if account.role or not is_demo],
        split=splits.described(settings, has_test_file),
    )


def _distinct_sentences(notices: list[str]) -> list[str]:
    """Each sentence once. An export's manifest repeats the notices that reading it gives."""
    return list(dict.fromkeys(filter(None, re.split(r"(?<=\.) ", " ".join(filter(None, notices))))))
