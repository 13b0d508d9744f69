"""What recommenders and explainers have in common: settings, a seed, and something learnt once."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Generic

from kgx.core.dataset import Dataset
from kgx.settings import Settings, SettingsT
from kgx.storage.cache import Record
from kgx.storage.fingerprint import note_definition


class Algorithm(Generic[SettingsT]):
    """The base of recommenders and explainers. The app shows the first line of a subclass's docstring."""

    title: ClassVar[str] = ""  #: The name on screen. If it is empty, the registered name is shown.
    #: A subclass of `Settings`. Its fields become settings and widgets, and are read from `self.settings`.
    settings_type: ClassVar[type[Settings]] = Settings
    version: ClassVar[int] = 1  #: Raise it when results change, so that cached ones are not reused.
    #: The files that it reads. A change in one renews its results.
    input_files: ClassVar[Sequence[str | Path]] = ()
    is_slow: ClassVar[bool] = True  # whether `fit`, if there is one, takes a place among the trainings

    learnt: Record  #: What `fit` returned, now or in an earlier run.

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        note_definition(cls)

    def __init__(self, dataset: Dataset, settings: SettingsT, seed: int = 0) -> None:
        self.dataset = dataset  #: The `Dataset` that it works on.
        self.settings = settings  #: An instance of `settings_type`.
        self.seed = seed  #: The seed for anything random.

    def fit(self) -> Record:
        """Do any slow work, and return its result as a dictionary of NumPy arrays and JSON values.

        The result is cached, and comes back as `learnt`. Anything that would come back altered, such as a
        dictionary with numbers as keys, is refused. Call `kgx.progress.report` now and then, which also lets
        the work be cancelled.
        """
        return {}

    def load_libraries(self) -> None:
        """Import what `fit` needs, so that the first model's training time does not include that."""

    @classmethod
    def learns(cls) -> bool:
        """Whether there is anything to fit."""
        return cls.fit is not Algorithm.fit

    def fit_inputs(self) -> tuple[object, ...]:
        """All that `fit` depends on, besides files. Changing what is left out here needs no new fit."""
        return (self.dataset.fingerprint, self.settings, self.seed)

    @classmethod
    def title_under(cls, settings: SettingsT) -> str:
        """The title of its results. Settings that make it another method than its paper's must show here."""
        return cls.title

    @classmethod
    def summary(cls) -> str:
        return (cls.__doc__ or "").strip().partition("\n")[0]
