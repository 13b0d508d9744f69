"""Knowledge-graph explanations of recommendations.

>>> import kgx
>>> kgx.open("demo").explain("ease", "explod", user="1").to_frame()  # doctest: +SKIP
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from kgx.core.version import VERSION
from kgx.errors import KgxError

if TYPE_CHECKING:
    from kgx.plugins import Plugin
    from kgx.workspace import Workspace

__version__ = VERSION
__all__ = ["KgxError", "__version__", "open"]


def open(
    dataset: str | Path = "demo",
    *,
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    lists: Mapping[str, str | Path] | None = None,
    explanations: Mapping[str, str | Path] | None = None,
    variants: Mapping[str, str] | None = None,
    plugins: Iterable[str | Path | Plugin] = (),
) -> Workspace:
    """Open a dataset, and return the `Workspace` that recommends, explains and evaluates on it.

    Args:
        dataset: The name of a stored dataset, or a folder.
        settings: Changes to the defaults, such as `{"ease.regularisation": 200}`.
        seed: Seeds the split and all training.
        lists: Other programs' files of ranked lists, by the names that they will have as recommenders.
        explanations: Their files of explanations, each of which is both a recommender and an explainer.
        variants: Further names for algorithms, such as `{"varied": "balanced"}`, with settings of their own.
        plugins: Your own recommenders, explainers and metrics, or Python files of them.
    """
    from kgx.workspace import Workspace  # here, so that `kgx --help` needs no NumPy

    workspace = Workspace(
        dataset,
        settings=settings,
        seed=seed,
        lists=lists,
        explanations=explanations,
        variants=variants,
        plugins=plugins,
    )
    _ = workspace.dataset  # a mistake in the files shows here, not at some later call
    return workspace
