"""Where the bundled files are, and where things are stored."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parents[1]

# A wheel carries the app inside the package; a checkout has it beside the package.
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
ASSETS = APP_ROOT / "assets"
BUNDLED_DATA = APP_ROOT / "data"


def home() -> Path:
    """The folder of everything stored. Only its `cache` subfolder is safe to delete."""
    return Path(os.environ.get("KGX_HOME") or platformdirs.user_data_dir("kgx")).expanduser()
