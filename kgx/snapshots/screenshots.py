"""Screenshots of the running app."""

from collections.abc import Mapping, Sequence

from playwright.sync_api import Error, Page

from kgx import progress
from kgx.errors import KgxError
from kgx.snapshots.baseline import Plan, Shot
from kgx.snapshots.browser import chromium, running_app, wait_until_drawn
from kgx.talks.slides import link
from kgx.talks.tours import SavedView

_TIMEOUT = 3600  # seconds for one page, which may have models to train
_TALLEST = 8000

# How far the page scrolls. A board is sized by the window, so it is first pinned at the height that it has.
_SCROLL_HEIGHT = """() => {
  for (const board of document.querySelectorAll(".kgx-board")) board.style.height = `${board.offsetHeight}px`;
  const parts = document.querySelectorAll('.stMain, [data-testid="stSidebarContent"]');
  return Math.max(...[...parts].map((part) => part.scrollHeight - part.clientHeight));
}"""
_NO_ANIMATION = """
  *, ::before, ::after { animation: none !important; caret-color: transparent !important; }
  :not(.kgx-canvas) { transition: none !important; }
"""
# Chromium draws a long canvas line of width 1 in pieces, whose joints darken or fade with each repaint of a
# table. A line that is a shade wider is drawn whole.
_WHOLE_LINES = """{
  const context = CanvasRenderingContext2D.prototype, stroke = context.stroke;
  context.stroke = function (...path) {
    if (this.lineWidth === 1) this.lineWidth = 1.001;
    stroke.apply(this, path);
  };
}"""


def screenshots(
    plan: Plan, views: Mapping[str, SavedView], sources: Sequence[str]
) -> tuple[str, dict[str, Shot]]:
    """The browser's version, and a shot of each view, still without its explanations."""
    arguments = [
        *(f"--dataset={source}" for source in sources),
        *(f"--lists={name}={file}" for name, file in plan.run.lists.items()),
        *(f"--plugin={file}" for file in plan.run.plugins),
        *(f"--set={name}={value}" for name, value in plan.run.settings.items()),
        f"--seed={plan.run.seed}",
    ]
    pictures = {}
    with chromium() as browser, running_app(arguments) as root:
        page = browser.new_page(
            device_scale_factor=plan.scale,
            color_scheme=plan.theme,
            reduced_motion="reduce",
            locale="en-GB",
            timezone_id="UTC",
        )
        page.add_init_script(_WHOLE_LINES)
        for place, (stem, view) in enumerate(views.items()):
            progress.report(f"Drawing {view.name}", place / len(views))
            try:
                pictures[stem] = _screenshot(page, f"{root}/{link(view)}", plan)
            except Error as error:
                raise KgxError(
                    f"The browser failed on {view.name}. {error.message.splitlines()[0]}"
                ) from None
        return browser.version, pictures


def _screenshot(page: Page, url: str, plan: Plan) -> Shot:
    width, height = plan.size
    page.set_viewport_size({"width": width, "height": height})
    page.goto(url, wait_until="domcontentloaded")
    page.add_style_tag(content=_NO_ANIMATION)
    wait_until_drawn(page, _TIMEOUT)
    # The window grows until nothing scrolls. The browser's own full-page capture resizes it for an instant,
    # and sometimes catches the charts and the menu in the middle of following.
    while plan.whole_page and height < _TALLEST and (hidden := page.evaluate(_SCROLL_HEIGHT)) > 0:
        height = min(height + hidden, _TALLEST)
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function("(height) => innerHeight === height", arg=height)
        wait_until_drawn(page, _TIMEOUT)
    lines = page.locator('[data-testid="stApp"]').inner_text().splitlines()
    error = " ".join(page.locator(".kgx-error").all_inner_texts())
    return Shot([], page.screenshot(), tuple(filter(None, map(str.strip, lines))), error)
