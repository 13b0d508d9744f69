"""Charts and graphs as PDF or SVG for print: vectors, cropped, and with their fonts inside.

Plotly's own script draws a chart, so the file shows what the page shows. It runs in Chromium, offline.
"""

from __future__ import annotations

import base64
import io
import logging
import math
import re
import string
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from markupsafe import Markup

from kgx import progress
from kgx.errors import KgxError
from kgx.figures import diagram, theme
from kgx.figures.browser import started_chromium
from kgx.figures.markup import render
from kgx.storage import locations

if TYPE_CHECKING:
    import plotly.graph_objects as go
    from playwright.sync_api import Page

COLUMN, PAGE = 84, 177  # in millimetres: one column of a two-column paper, and both

_POINTS_PER_MM = 72 / 25.4
_LABEL_POINTS, _PLOTLY_LABEL = 8, 12  # a label's size on paper, and in a chart's own pixels
_NO_LOOKUPS = "--host-resolver-rules=MAP * ~NOTFOUND"
_DATES = re.compile(rb"/(CreationDate|ModDate) \(D:[^)]*\)")
_log = logging.getLogger("kgx")


class Sheet(NamedTuple):
    """One file to draw."""

    name: str  # ends in .pdf or .svg
    content: go.Figure | str  # a chart, or a graph's SVG
    width: float | None = None  # in millimetres; by default a column's, or the page's if that is too narrow


def printed(sheets: Sequence[Sheet]) -> Iterator[bytes]:
    """Each sheet's file, from one browser."""
    files = _in_browser(sheets)
    # Playwright refuses a thread that runs an event loop, as a notebook's does.
    with ThreadPoolExecutor(1) as thread:
        try:
            for done, sheet in enumerate(sheets):
                progress.report("Drawing figures", done / len(sheets))
                content, missing = thread.submit(files.__next__).result()
                if missing:
                    _log.warning(
                        f"No font on this machine has {' '.join(missing[:8])}, so {sheet.name} shows boxes in "
                        "their place. Install one that does, such as Noto Sans for that script."
                    )
                yield content
        finally:
            thread.submit(files.close).result()


def _in_browser(sheets: Sequence[Sheet]) -> Generator[tuple[bytes, list[str]]]:
    with started_chromium(_NO_LOOKUPS) as browser:
        from playwright.sync_api import Error

        page = browser.new_page(offline=True)
        faces = "".join(_font_face(weight, file.read_bytes()) for weight, file in theme.font_files().items())
        page.set_content(render("printing.html", fonts=Markup(faces), family=theme.OWN_FONT))
        page.evaluate("Promise.all([...document.fonts].map((font) => font.load())).then(() => {})")
        page.add_script_tag(path=locations.ASSETS / "printing.js")
        if not all(isinstance(sheet.content, str) for sheet in sheets):
            from plotly.offline import get_plotlyjs

            page.add_script_tag(content=get_plotlyjs())
        for sheet in sheets:
            try:
                yield _print(page, sheet)
            except Error as error:
                raise KgxError(f"{sheet.name} could not be drawn. {error.message.splitlines()[0]}") from None


def _print(page: Page, sheet: Sheet) -> tuple[bytes, list[str]]:
    """The file, and the letters in it that no font has."""
    widths = [_POINTS_PER_MM * width for width in ([sheet.width] if sheet.width else [COLUMN, PAGE])]
    if isinstance(sheet.content, str):
        scale, room = _LABEL_POINTS / diagram.FONT_SIZE, widths[-1]
        drawn = page.evaluate("(svg) => drawGraph(svg)", sheet.content)
    else:
        scale = _LABEL_POINTS / _PLOTLY_LABEL
        arguments = [_on_white(sheet.content), [int(width / scale) for width in widths]]
        drawn = page.evaluate("(given) => drawChart(...given)", arguments)
        room = drawn["fullWidth"] * scale
    scale = min(scale, room / drawn["width"])
    size = [math.floor(drawn["width"] * scale), math.ceil(drawn["height"] * scale)]
    svg = page.evaluate("(given) => resize(...given)", [Path(sheet.name).stem, *size])
    if sheet.name.lower().endswith(".svg"):
        return _with_fonts(svg, drawn).encode(), drawn["missing"]
    pdf = page.pdf(prefer_css_page_size=True, page_ranges="1")
    # Without its dates, a figure that is drawn again is the same file. Spaces keep the PDF's offsets right.
    return _DATES.sub(lambda date: b" " * len(date[0]), pdf), drawn["missing"]


def _on_white(chart: go.Figure) -> str:
    """A copy of the chart in JSON, with the report's look in place of Plotly's default one."""
    import plotly.graph_objects as go
    import plotly.io

    copy = go.Figure(chart)
    if copy.layout.template == go.Figure().layout.template:
        copy.layout.template = plotly.io.templates["plotly_white"]
        copy.layout.template.layout.update(
            font_color="#1b2030", yaxis_ticklabelstandoff=4, margin={"l": 8, "r": 8, "t": 36, "b": 8}
        )
        copy.layout.template.data.bar[0].marker.line.width = 0  # a white outline would hide the shortest bars
    return str(copy.to_json())


def _with_fonts(svg: str, drawn: dict[str, Any]) -> str:
    letters = frozenset(string.printable + drawn["letters"])  # so that most figures share one subset
    faces = "".join(
        _font_face(weight, _subset(file, letters))
        for weight, file in theme.font_files().items()
        if weight == "normal" or drawn["hasBold"]
    )
    return svg.replace(">", f"><style>{faces}text{{text-rendering:geometricPrecision}}</style>", 1)


def _font_face(weight: str, font: bytes) -> str:
    source = f"url(data:font/ttf;base64,{base64.b64encode(font).decode()})"
    return f'@font-face{{font-family:"{theme.OWN_FONT}";font-weight:{weight};src:{source}}}'


@lru_cache(maxsize=16)
def _subset(file: Path, letters: frozenset[str]) -> bytes:
    """The font with only these letters, which is a tenth of the size."""
    from fontTools import subset

    options = subset.Options(hinting=False, drop_tables=[*subset.Options().drop_tables, "SVG", "BASE"])
    cutter, kept = subset.Subsetter(options), io.BytesIO()
    with subset.load_font(file, options) as font:
        cutter.populate(text="".join(letters))
        cutter.subset(font)
        subset.save_font(font, kept, options)
    return kept.getvalue()
