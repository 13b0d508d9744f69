"""Pictures of the running app."""

from collections.abc import Mapping, Sequence

from playwright.sync_api import Error, Page

from kgx import progress
from kgx.errors import KgxError
from kgx.snapshots.browser import chromium, running_app, wait_until_drawn
from kgx.snapshots.plan import Plan, Shot
from kgx.talks.slides import address
from kgx.talks.tours import SavedView

_PATIENCE = 3600  # seconds for one page, which may have models to train

# Streamlit scrolls inside the window. Here the page itself grows, and what is sized by the window stays so.
_WHOLE_PAGE = """
  .stApp, .stAppViewContainer { position: relative !important; overflow: visible !important; }
  .stAppViewContainer { min-height: 100vh; }
  .stAppViewContainer > *, .stMain { height: auto !important; overflow: visible !important; }
"""
_STILL = """
  *, ::before, ::after { animation: none !important; caret-color: transparent !important; }
  :not(.kgx-canvas) { transition: none !important; }
"""


def photograph(
    plan: Plan, views: Mapping[str, SavedView], sources: Sequence[str]
) -> tuple[str, dict[str, Shot]]:
    """The browser's version, and a shot of each view, still without its explanations."""
    arguments = [
        *(f"--dataset={source}" for source in sources),
        *(f"--lists={file}" for file in plan.lists),
        *(f"--plugin={file}" for file in plan.plugins),
        *(f"--set={name}={value}" for name, value in plan.settings.items()),
        f"--seed={plan.seed}",
    ]
    pictures = {}
    with chromium() as browser, running_app(arguments) as root:
        page = browser.new_page(
            viewport={"width": plan.size[0], "height": plan.size[1]},
            device_scale_factor=plan.scale,
            color_scheme=plan.theme,
            reduced_motion="reduce",
            locale="en-GB",
            timezone_id="UTC",
        )
        for place, (stem, view) in enumerate(views.items()):
            progress.report(f"Drawing {view.name}", place / len(views))
            try:
                pictures[stem] = _picture(page, f"{root}/{address(view)}", plan.whole_page)
            except Error as error:
                raise KgxError(
                    f"The browser failed on {view.name}. {error.message.splitlines()[0]}"
                ) from None
        return browser.version, pictures


def _picture(page: Page, url: str, whole: bool) -> Shot:
    page.goto(url, wait_until="domcontentloaded")
    page.add_style_tag(content=_STILL + _WHOLE_PAGE * whole)
    wait_until_drawn(page, _PATIENCE)
    lines = page.locator('[data-testid="stApp"]').inner_text().splitlines()
    error = " ".join(page.locator(".kgx-error").all_inner_texts())
    return Shot([], page.screenshot(full_page=whole), tuple(filter(None, map(str.strip, lines))), error)
