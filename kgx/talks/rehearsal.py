"""Drawing saved views' pages with no browser, to fill the cache and to record what they show.

The pages run in a process of their own, kgx/ui/rehearsal.py, since Streamlit can be in a process only once.
"""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryFile

import pydantic

from kgx import progress
from kgx.errors import KgxError
from kgx.io.folders import known_datasets
from kgx.pipeline.spec import RunSpec
from kgx.talks.content import Paragraph
from kgx.talks.tours import SavedView, Tour
from kgx.views.launch import Launch


class Report(pydantic.BaseModel, defer_build=True):
    """A line from that process: its progress while it has a `task`, and then what became of a view."""

    task: str = ""
    fraction: float = 0
    view: SavedView | None = None  # as “Save view” would keep it
    problem: str = ""


def launch_of(spec: RunSpec) -> Launch:
    """An app that starts from this specification."""
    source = spec.dataset if spec.dataset in known_datasets() else str(Path(spec.dataset).resolve())
    return Launch(spec=spec.changed(dataset=source), datasets=[source])


def rehearse(views: Sequence[SavedView], launch: Launch) -> Iterator[Report]:
    """Draw each view's page to its end, as an app with this launch would, and yield the results in order."""
    if not views:
        return
    if not all(isinstance(plugin, str) for plugin in launch.spec.plugins):
        raise KgxError("A page can use plug-ins only from files. Put yours in a file, and give its name.")
    command, environment = [sys.executable, "-m", "kgx.ui.rehearsal"], os.environ | launch.to_environment()
    asked = [view.blank() for view in views]
    with TemporaryFile() as tour, TemporaryFile() as log:
        tour.write(Tour(name="Rehearsal", views=asked).to_bytes())
        tour.seek(0)
        with subprocess.Popen(
            command, stdin=tour, stdout=subprocess.PIPE, stderr=log, env=environment
        ) as app:
            try:
                for report in map(Report.model_validate_json, app.stdout or ()):
                    if report.task:
                        progress.report(report.task, report.fraction)
                    else:
                        yield report
            except BaseException:  # cancelled, or no longer asked
                app.terminate()
                raise
        if app.returncode:
            log.seek(0)
            said = log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise KgxError(f"The pages could not be drawn. {said}")


def filled(view: SavedView, report: Report) -> SavedView:
    """A blank view with what its page showed, unless that was only a message, such as a request for uploads."""
    if not (view.is_blank and (drawn := report.view)):
        return view
    exhibits = drawn.screen.exhibits if drawn.screen else []
    if not drawn.content and all(isinstance(one, Paragraph) and not one.title for one in exhibits):
        return view
    return view.model_copy(update={"content": drawn.content, "screen": drawn.screen})


def fillable(view: SavedView, launch: Launch) -> bool:
    """Whether a view is blank, and its dataset is there to draw it from."""
    offered = launch.sources()
    return view.is_blank and view.choices.get("dataset", next(iter(offered))) in offered


def completed(tour: Tour, launch: Launch) -> Tour:
    """The tour with its blank views filled in, as far as their data is here."""
    blank = {place: view for place, view in enumerate(tour.views) if fillable(view, launch)}
    reports = dict(zip(blank, rehearse(list(blank.values()), launch), strict=True))
    views = [
        filled(view, reports[place]) if place in blank else view for place, view in enumerate(tour.views)
    ]
    return tour.model_copy(update={"views": views})
