"""Algorithms and metrics by name. A module is imported only when something in it is asked for."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pkgutil import resolve_name
from typing import Generic, Self, TypeVar, cast

from kgx.errors import KgxError

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Registry(Generic[T]):
    """Built-in entries as `module:name`, those of the entry-point group `kgx.<kind>s`, and those added."""

    kind: str
    built_in: Mapping[str, str]
    added: ChainMap[str, T] = field(default_factory=ChainMap)
    # Built-in names that a user's plug-in, variant or file may take over, because they were free in an earlier release.
    replaceable: tuple[str, ...] = ()

    def extension(self) -> Self:
        """A registry with all that this one has or will have. What is added to it does not show here."""
        return replace(self, added=self.added.new_child())

    def add(self, name: str, entry: T) -> None:
        if name in self.built_in and name not in self.replaceable:
            raise KgxError(f"{name!r} is the name of a built-in {self.kind}. Choose another.")
        self.added[name] = entry

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            self.added.pop(name, None)

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*self.built_in, *_installed(self.kind), *self.added]))

    def __contains__(self, name: str) -> bool:
        return name in self.built_in or name in self.added or name in _installed(self.kind)

    def __getitem__(self, name: str) -> T:
        if name not in self:
            raise KgxError(f"There is no {self.kind} {name!r}. Choose from: {', '.join(self)}.")
        if name in self.added:
            return self.added[name]
        return cast(T, _imported(self.built_in.get(name) or _installed(self.kind)[name]))


_imported = cache(resolve_name)


@cache
def _installed(kind: str) -> dict[str, str]:
    from importlib.metadata import entry_points  # scans every installed package, so only on demand

    return {point.name: point.value for point in entry_points(group=f"kgx.{kind}s")}
