"""What recommenders and explainers have in common: settings, a seed, and something learnt once."""

import inspect
import sys
import uuid
from typing import ClassVar, Generic

from kgx.core.arrays import Record
from kgx.core.dataset import Dataset
from kgx.settings import Settings, SettingsT
from kgx.storage.cache import fingerprint


def _code_identity(kind: type) -> str:
    """Names a class. A user's own is known by its source, so that an edit never meets stale results."""
    if kind.__module__.startswith("kgx."):
        return f"{kind.__module__}.{kind.__qualname__}"
    try:
        return kind.__qualname__ + inspect.getsource(sys.modules[kind.__module__])
    except (KeyError, OSError, TypeError):  # typed into a notebook
        return uuid.uuid4().hex


class Algorithm(Generic[SettingsT]):
    """The first line of a subclass's docstring is what the app says about it."""

    title: ClassVar[str] = ""  # as people write the name; the registered name if empty
    settings_type: ClassVar[type[Settings]] = Settings
    version: ClassVar[int] = 1  # raise it when results change, so that cached ones are not reused
    _identity: ClassVar[str]

    learnt: Record  # what `fit` returned, now or in an earlier run

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._identity = _code_identity(cls)  # now, before anyone can edit the file again

    def __init__(self, dataset: Dataset, settings: SettingsT, seed: int = 0) -> None:
        self.dataset = dataset
        self.settings = settings
        self.seed = seed

    def fit(self) -> Record:
        """Do the slow work and return its result, which is cached: NumPy arrays and JSON values."""
        return {}

    @classmethod
    def learns(cls) -> bool:
        """Whether there is anything to fit."""
        return cls.fit is not Algorithm.fit

    def fit_inputs(self) -> tuple[object, ...]:
        """All that `fit` depends on. Leave things out, and changing them needs no new fit."""
        return (self.dataset.fingerprint, self.settings, self.seed)

    @property
    def fit_key(self) -> str:
        return fingerprint(self._identity, self.version, *self.fit_inputs())

    @classmethod
    def title_under(cls, settings: SettingsT) -> str:
        """The title of its results. Settings that make it another method than its paper's must show here."""
        return cls.title

    @classmethod
    def summary(cls) -> str:
        return (cls.__doc__ or "").strip().partition("\n")[0]
