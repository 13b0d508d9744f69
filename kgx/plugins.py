"""A researcher's own recommenders and explainers, from a Python file."""

import importlib.util
import inspect
import sys
from functools import cache
from pathlib import Path
from typing import Any

from kgx.core.registry import Registry
from kgx.errors import KgxError
from kgx.explainers import EXPLAINERS, Explainer
from kgx.pipeline.options import owners
from kgx.recommenders import RECOMMENDERS, Recommender
from kgx.storage.cache import fingerprint


@cache
def load_plugin(file: Path | str) -> list[str]:
    """Run the file, and register each recommender and explainer it defines under its lower-case class name."""
    file = Path(file)
    # Named by the whole path, since two folders may each hold a model.py.
    spec = importlib.util.spec_from_file_location(f"kgx_plugin_{fingerprint(str(file.resolve()))}", file)
    if spec is None or spec.loader is None:
        raise KgxError(f"A plug-in is a Python file, and {file} is not.")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise KgxError(f"The plug-in {file} failed to load. {type(error).__name__}: {error}") from error
    names = []
    for title, kind in inspect.getmembers(module, inspect.isclass):
        if kind.__module__ != spec.name or inspect.isabstract(kind):
            continue
        if issubclass(kind, Recommender | Explainer):
            name = title.lower()
            registry: Registry[Any] = RECOMMENDERS if issubclass(kind, Recommender) else EXPLAINERS
            if name in owners() and name not in registry:  # settings go by name alone
                raise KgxError(
                    f"In {file.name}, the name {name!r} already means something else. Rename the class."
                )
            registry.add(name, kind)
            names.append(name)
    if not names:
        raise KgxError(f"{file} defines no Recommender with `scores` and no Explainer with `candidates`.")
    return names
