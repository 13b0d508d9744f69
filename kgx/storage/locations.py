"""Where the bundled files are, where things are stored, and how much room they get."""

import math
import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from kgx.errors import KgxError

_PACKAGE = Path(__file__).resolve().parents[1]

# A wheel carries the app inside the package; a checkout has it beside the package.
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
ASSETS = APP_ROOT / "assets"
BUNDLED_DATA = APP_ROOT / "data"


def home() -> Path:
    """The folder of everything stored. Only its `cache` subfolder is safe to delete."""
    return Path(os.environ.get("KGX_HOME") or platformdirs.user_data_dir("kgx")).expanduser()


def size_limit(variable: str, default: float) -> int:
    """The bytes that this environment variable allows, which states them in gigabytes."""
    stated = os.environ.get(variable) or default
    with suppress(ValueError):
        if 0 < (size := float(stated) * 1e9) < math.inf:
            return int(size)
    raise KgxError(
        f"{variable} must be a number of gigabytes above 0, such as {default:g}; it is {stated!r}."
    )
