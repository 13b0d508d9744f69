"""What the pages that work without kgx share: their styles, scripts and fonts, all inside the file."""

import base64
from importlib.util import find_spec
from pathlib import Path

from markupsafe import Markup

from kgx.figures.markup import render
from kgx.figures.network import vis_script
from kgx.storage import locations

PLAYER_STYLES = ("compare.css", "player.css")  # besides those that every page of the app has


def plotly_script() -> Path:
    """Plotly's own copy of plotly.js, found without importing Plotly."""
    spec = find_spec("plotly")
    assert spec and spec.origin
    return Path(spec.origin).parent / "package_data" / "plotly.min.js"


def joined(*files: str | Path) -> str:
    """The text of these files, or of the assets with these names."""
    return "\n".join((locations.ASSETS / file).read_text("utf-8") for file in files)


def web_page(template: str, styles: list[str], scripts: list[str | Path], **values: object) -> bytes:
    """A template that extends web_page.html, with the stage's styles and scripts and these further ones."""
    from font_source_sans_pro import font_files_otf

    fonts = {
        weights: base64.b64encode(Path(font_files_otf[name]).read_bytes()).decode()
        for weights, name in (("100 500", "SourceSansPro"), ("501 900", "SourceSansProSemibold"))
    }
    return render(
        template,
        fonts=fonts,
        styles=Markup(joined("board.css", "table.css", *styles)),
        scripts=[Markup(joined(script)) for script in (vis_script(), "board.js", "stage.js", *scripts)],
        **values,
    ).encode()
