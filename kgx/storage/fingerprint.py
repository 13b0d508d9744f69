"""Fingerprints: short digests of values and of code, from which cache keys are made."""

import ast
import hashlib
import inspect
import io
import json
import sys
import sysconfig
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from kgx.settings import Settings

_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
# Members of a class that differ from run to run. Python 3.14 keeps annotations in a function that holds them all.
_GENERATED = ("_abc", "__pydantic", "__annotat")

_of_modules: WeakKeyDictionary[Any, str] = WeakKeyDictionary()  # by class or function


def fingerprint(*parts: object) -> str:
    """A digest of arrays, settings and JSON values, which is the same on every run and machine."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype}{part.shape}".encode())
            digest.update(part.ravel().view(np.uint8).data)  # without a copy
        else:
            value = part.model_dump(mode="json") if isinstance(part, Settings) else part
            digest.update(json.dumps([value], sort_keys=True).encode())
    return digest.hexdigest()[:24]


def code_fingerprint(code: type | Callable[..., Any]) -> str:
    """Names a class or a function, so that a user's edit of it never meets stale results.

    kgx's own go by name and `version`. One in a module goes by the source files as they were when it was first
    asked about, which should be as it is defined. One in a notebook or a script goes by its compiled code and
    by the values that it uses, as they are now.
    """
    if code.__module__.startswith("kgx."):
        return f"{code.__module__}.{code.__qualname__}"
    if not _is_in_module(code):
        return _of_live_code(code)
    if code not in _of_modules:
        module = sys.modules[code.__module__]
        files = source_files(Path(module.__file__ or ""), module.__package__ or "")
        sources = sorted(hashlib.sha256(file.read_bytes()).hexdigest() for file in files)
        _of_modules[code] = fingerprint(code.__qualname__, sources)
    return _of_modules[code]


def note_definition(code: type | Callable[..., Any]) -> None:
    """Fingerprint a module's class or function now, before anyone can edit its file again."""
    if _is_in_module(code):
        code_fingerprint(code)


def source_files(file: Path, package: str = "") -> set[Path]:
    """A Python file, and the user's own modules that it imports, directly or not."""
    found, waiting = set(), [(file, package)]
    while waiting:
        path, parent = waiting.pop()
        if path not in found:
            found.add(path)
            waiting += _own_imports(path, parent, package.partition(".")[0])
    return found


def _own_imports(file: Path, package: str, top_package: str) -> Iterator[tuple[Path, str]]:
    """The files that this one imports, with their packages. Installed libraries and kgx are left out."""
    names = []
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            names += [module, *(f"{module}{'.' * bool(node.module)}{alias.name}" for alias in node.names)]
    for name in names:
        with suppress(ImportError, ValueError):  # an optional import, or a name that is not a module
            top = (name := resolve_name(name, package)).partition(".")[0]
            origin = getattr(find_spec(top), "origin", None) or ""
            is_own = top == top_package or not (top == "kgx" or origin.startswith(_LIBRARIES))
            if is_own and (spec := find_spec(name)) and (spec.origin or "").endswith(".py"):
                yield Path(spec.origin or ""), spec.parent or ""


def _is_in_module(code: type | Callable[..., Any]) -> bool:
    """Whether its module's source says all about it. A script's does not: it may have read its arguments."""
    module: ModuleType | None = sys.modules.get(code.__module__)
    has_source = (getattr(module, "__file__", None) or "").endswith(".py")
    return has_source and code.__module__ != "__main__" and "<locals>" not in code.__qualname__


def _of_live_code(code: type | Callable[..., Any]) -> str:
    import cloudpickle

    class Describer(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            # cloudpickle would give such a class a random id, and no later run would find its results.
            if isinstance(value, type) and (
                value.__module__ == "__main__" or "<locals>" in value.__qualname__
            ):
                own = {
                    name: member for name, member in vars(value).items() if not name.startswith(_GENERATED)
                }
                own["__annotations__"] = inspect.get_annotations(value)
                return str, (value.__qualname__,), (value.__bases__, own)
            return super().reducer_override(value)

    stream = io.BytesIO()
    try:
        Describer(stream).dump(code)
    except Exception:  # it holds something that can't be compared, so nothing of it is reused
        return uuid.uuid4().hex
    return fingerprint(hashlib.sha256(stream.getvalue()).hexdigest())
