"""Knowledge-graph explanations of recommendations.

>>> import kgx
>>> kgx.open("demo").explain("ease", "explod", user="1").to_frame()  # doctest: +SKIP
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from kgx.errors import KgxError

if TYPE_CHECKING:
    from kgx.workspace import Workspace

__version__ = "0.1.0"
__all__ = ["KgxError", "__version__", "open"]


def open(
    dataset: str | Path = "demo", *, settings: Mapping[str, object] | None = None, seed: int = 0
) -> Workspace:
    """Open a dataset by name or folder. `settings` look like `{"ease.regularisation": 200}`."""
    from kgx.workspace import Workspace  # here, so that `kgx --help` needs no NumPy

    return Workspace(dataset, settings=settings, seed=seed)
