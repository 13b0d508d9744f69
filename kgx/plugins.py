"""A researcher's own recommenders, explainers and metrics, from a Python file or passed directly."""

import inspect
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from kgx.core.algorithm import Algorithm
from kgx.core.registry import Registry
from kgx.errors import KgxError
from kgx.explainers import EXPLAINERS, Explainer
from kgx.metrics import METRICS, OTHER_METRICS, Case, Metric, metric
from kgx.recommenders import RECOMMENDERS, Recommender
from kgx.storage.files import content_digest, read_file
from kgx.storage.fingerprint import fingerprint, source_files

Plugin = type[Algorithm[Any]] | Metric | Callable[[Case], float]
Registries = tuple[Registry[Any], Registry[Any], Registry[Any]]  # of recommenders, explainers and metrics

_SHARED: Registries = (RECOMMENDERS, EXPLAINERS, METRICS)
_RESERVED = ("data", "metrics", "rerank", "sentences", "none")
_MODULE = "kgx_plugin_"

_loaded: dict[
    Path, tuple[dict[Path, str], list[Plugin]]
] = {}  # by file: its sources' digests, and what it defines
_loading = threading.RLock()


def load_plugin(file: Path | str) -> list[str]:
    """Run the file, and offer each recommender, explainer and metric in it under its name in lower case.

    Returns those names. The file runs again only if it has changed, or a module of yours that it imports has.
    """
    file = Path(file).resolve()
    with _loading:
        digests, plugins = _loaded.get(file, ({}, []))
        if not digests or any(
            not path.exists() or content_digest(path) != old for path, old in digests.items()
        ):
            files, before = set(map(str, digests)), plugins
            for name, module in list(sys.modules.items()):  # so that the file imports its helpers afresh
                if isinstance(module, ModuleType) and vars(module).get("__file__") in files:
                    del sys.modules[name]
            plugins = _run(file)
            _loaded[file] = ({path: content_digest(path) for path in source_files(file)}, plugins)
            for registry in _SHARED:
                registry.remove(map(plugin_name, before))
        return [register(plugin, _SHARED) for plugin in plugins]


def taken_names() -> list[str]:
    """The names that an outside file can't have."""
    return [name for name in (*_RESERVED, *RECOMMENDERS, *EXPLAINERS) if name not in RECOMMENDERS.replaceable]


def plugin_name(plugin: Plugin) -> str:
    name = getattr(plugin.compute if isinstance(plugin, Metric) else plugin, "__name__", "")
    if not name.isidentifier():
        raise KgxError(
            f"Give a name, a class, or a metric's function made with def; {plugin!r} is none of these."
        )
    return name.lower()


def plugin_file(plugin: type | Callable[..., Any]) -> str | None:
    """The plug-in file that defines this class or function, if one does."""
    return sys.modules[plugin.__module__].__file__ if plugin.__module__.startswith(_MODULE) else None


def register(plugin: Plugin, registries: Registries) -> str:
    """Add the plug-in to the registry of its kind, and return its name."""
    name, (recommenders, explainers, metrics) = plugin_name(plugin), registries
    taken = name in _RESERVED
    if not isinstance(plugin, type):
        taken, registry = name in OTHER_METRICS, metrics
        plugin = plugin if isinstance(plugin, Metric) else metric(name)(plugin)
    elif inspect.isabstract(plugin) or not issubclass(plugin, Recommender | Explainer):
        raise KgxError(
            f"{plugin.__name__} is no Recommender with `scores`, and no Explainer with `candidates`."
        )
    else:  # settings go by name alone, so a recommender and an explainer can't share one
        registry, other = (
            (recommenders, explainers) if issubclass(plugin, Recommender) else (explainers, recommenders)
        )
        taken |= name in other
    if taken:
        raise KgxError(f"The name {name!r} already means something else. Rename the plug-in.")
    registry.add(name, plugin)
    return name


def _run(file: Path) -> list[Plugin]:
    """What the file defines."""
    import cloudpickle

    if file.suffix != ".py":
        raise KgxError(f"A plug-in is a Python file, and {file} is not.")
    # Named by the whole path, since two folders may each hold a model.py.
    name = _MODULE + fingerprint(str(file))
    module = sys.modules[name] = ModuleType(name)
    module.__file__, source = str(file), read_file(file)
    try:
        # Not imported: Python's own cache of compiled files misses an edit made within a second.
        exec(compile(source, file, "exec"), vars(module))
    except Exception as error:
        raise KgxError(f"The plug-in {file} failed to load. {type(error).__name__}: {error}") from error
    cloudpickle.register_pickle_by_value(module)  # workers then need no copy of the file
    found: list[Plugin] = [
        value
        for _, value in inspect.getmembers(module)
        if (isinstance(value, Metric) and value.compute.__module__ == name)
        or (_is_algorithm(value) and value.__module__ == name)
    ]
    if not found:
        raise KgxError(
            f"{file} defines no Recommender with `scores`, no Explainer with `candidates` and no metric."
        )
    return found


def _is_algorithm(value: object) -> bool:
    return (
        isinstance(value, type)
        and issubclass(value, Recommender | Explainer)
        and not inspect.isabstract(value)
    )
