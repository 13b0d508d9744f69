"""Algorithms by name. A module is imported only when its algorithm is asked for."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pkgutil import resolve_name
from typing import Generic, TypeVar

from kgx.errors import KgxError

T = TypeVar("T")


class Registry(Generic[T]):
    """Built-in entries as `module:name`, plus those of the entry-point group `kgx.<kind>s`."""

    def __init__(self, kind: str, built_in: Mapping[str, str]) -> None:
        self.kind = kind
        self._built_in = built_in
        self._added: list[str] = []
        self._loaded: dict[str, T] = {}

    @cached_property
    def _installed(self) -> dict[str, str]:
        from importlib.metadata import entry_points  # scans every installed package, so only on demand

        return {point.name: point.value for point in entry_points(group=f"kgx.{self.kind}s")}

    def add(self, name: str, entry: T) -> None:
        """Offer `entry` under `name` in this process."""
        if name in self._built_in:
            raise KgxError(f"{name!r} is the name of a built-in {self.kind}. Choose another.")
        self._loaded[name] = entry
        self._added.append(name)

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*self._built_in, *self._installed, *self._added]))

    def __contains__(self, name: str) -> bool:
        return name in self._built_in or name in self._added or name in self._installed

    def __getitem__(self, name: str) -> T:
        if name not in self:
            raise KgxError(f"There is no {self.kind} {name!r}. Choose from: {', '.join(self)}.")
        if name not in self._loaded:
            self._loaded[name] = resolve_name(self._built_in.get(name) or self._installed[name])
        return self._loaded[name]
