"""Capturing a snapshot. It runs in an empty store, so that it neither depends on nor changes what the user keeps."""

import math
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from kgx import progress
from kgx.errors import KgxError
from kgx.explainers.explained import COLUMNS
from kgx.figures.paths import path_diagram
from kgx.io.folders import DEMO, known_datasets, locate
from kgx.pipeline.spec import RunSpec
from kgx.pipeline.stages import UNTIMED
from kgx.snapshots.baseline import Plan, Shot, Snapshot
from kgx.talks.capture import is_of, state_of
from kgx.talks.tours import SavedView
from kgx.views.launch import Launch
from kgx.views.view import View


def capture(plan: Plan) -> Snapshot:
    views = {stem: _on_first_dataset(view, plan.run.dataset) for stem, view in plan.shots().items()}
    sources = _sources(plan.run.dataset, views.values())
    with _empty_store():
        spec = plan.run.changed(dataset=sources[0])
        specs = [Launch(spec=spec).spec_for(source) for source in sources]
        rows = {}
        for place, (stem, view) in enumerate(views.items()):
            progress.report(f"Explaining {view.name}", place / len(views))
            rows[stem] = _explanations(view, specs)
        if not plan.pictures:
            return Snapshot(plan, "", {stem: Shot(rows[stem]) for stem in views})
        try:
            from kgx.snapshots.screenshots import screenshots
        except ModuleNotFoundError as error:
            raise KgxError(f"Pictures need {error.name}. Run `pip install playwright pillow`.") from None
        browser, pictures = screenshots(plan, views, sources)
    return Snapshot(plan, browser, {stem: replace(pictures[stem], explanations=rows[stem]) for stem in views})


def _on_first_dataset(view: SavedView, source: str) -> SavedView:
    """The view without its dataset's name if that is the first, which the app opens under any name."""
    others = {name: value for name, value in view.choices.items() if name != "dataset"}
    return view.model_copy(update={"choices": others}) if is_of(view.choices, source) else view


def _sources(first: str, views: Iterable[SavedView]) -> list[str]:
    """The first dataset, then any that the views name. In the empty store, stored ones are plain folders."""
    named = [view.choices.get("dataset") for view in views]
    sources = [first, *(name for name in known_datasets() if name in named)]
    return [source if source == DEMO else str(locate(source).resolve()) for source in sources]


@contextmanager
def _empty_store() -> Iterator[None]:
    with tempfile.TemporaryDirectory(prefix="kgx-snapshot-", ignore_cleanup_errors=True) as home:
        changed = {"KGX_HOME": home, UNTIMED: "1"}
        before = {name: os.environ.get(name, "") for name in changed}
        os.environ.update(changed)
        try:
            yield
        finally:
            os.environ.update(before)


def _explanations(saved: SavedView, specs: list[RunSpec]) -> list[dict[str, Any]]:
    given = next((spec for spec in specs if is_of(saved.choices, spec.dataset)), specs[0])
    try:
        return [row for view in state_of(saved, given).views() for row in _rows(view)]
    except KgxError as error:
        raise KgxError(f"{saved.name}: ", str(error)) from error


def _rows(view: View) -> Iterator[dict[str, Any]]:
    shown = view.explain()
    for item, values in zip(shown.item_ids, shown.rows(), strict=True):
        # The last two columns hold unrounded numbers, which differ between machines.
        row: dict[str, Any] = dict(zip(COLUMNS[:-2], values, strict=False))
        diagram = path_diagram(shown, item)
        labels = {box.id: box.label for box in diagram.boxes}
        yield {
            "recommender": view.recommender,
            "explainer": view.explainer,
            **row,
            # Rounded, because the last digits differ between machines.
            "score": float(f"{row['score']:.5g}") if math.isfinite(row["score"]) else None,
            "edges": [
                f"{labels[link.source]} — {link.label} — {labels[link.target]}" for link in diagram.links
            ],
        }
