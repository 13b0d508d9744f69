"""Takes the pictures of the README and the manual from the demo, into docs/pictures. Run `make pictures`.

It needs Chromium, and for the tutorial's table pdfLaTeX and Poppler's pdftoppm.
"""

import io
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageOps

from kgx.snapshots.browser import chromium, running_app, wait_until_drawn

DOCS = Path(__file__).parent

# By name: the page's URL, the window's size, and the part to keep as (left, top, right, bottom).
SCREENS = {
    "explore": ("", (1440, 900), (0, 0, 1440, 820)),
    "why-not": ("?panel=why-not&why=fargo", (1200, 1500), (270, 822, 1200, 1376)),
    "side-by-side": ("side_by_side?explainers=faithful|pem|explod", (1440, 900), (270, 0, 1440, 850)),
    "compare": ("compare?explainers=faithful|pem|explod", (1440, 900), (270, 0, 1440, 816)),
    "presentation": ("present?present=explore", (1280, 720), (0, 0, 1280, 720)),
    "study": ("study", (1440, 900), (270, 0, 1440, 900)),
}

_PAPER = r"\documentclass{article}\usepackage{booktabs}\pagestyle{empty}\begin{document}\input{table}\end{document}"


def save(picture: Image.Image, name: str) -> None:
    picture.save(DOCS / "pictures" / f"{name}.webp", lossless=True)  # a third of the size of a PNG


def take_screens() -> None:
    with chromium() as browser, running_app() as root:
        for name, (url, (width, height), part) in SCREENS.items():
            page = browser.new_page(viewport={"width": width, "height": height})
            page.goto(f"{root}/{url}")
            wait_until_drawn(page)
            save(Image.open(io.BytesIO(page.screenshot())).crop(part), name)
            page.close()


def typeset_table(folder: Path) -> None:
    """The table that the tutorial's own command writes, as LaTeX sets it."""
    (command,) = re.findall(r"^kgx evaluate[^`]*", (DOCS / "tutorial.md").read_text("utf-8"), re.M)
    (folder / "paper.tex").write_text(_PAPER, "utf-8")
    for step in (
        [sys.executable, "-m", *shlex.split(command.replace("\\\n", ""))],
        ["pdflatex", "-interaction=batchmode", "paper"],
        ["pdftoppm", "-png", "-singlefile", "-r", "170", "paper.pdf", "paper"],
    ):
        subprocess.run(step, cwd=folder, check=True, capture_output=True)
    page = Image.open(folder / "paper.png").convert("L")
    save(ImageOps.expand(page.crop(ImageOps.invert(page).getbbox()), 16, "white"), "table")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["KGX_HOME"] = scratch  # so that nobody's own datasets or tours show
        typeset_table(Path(scratch))
        take_screens()
