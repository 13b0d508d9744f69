"""The errors that reach people."""

import traceback
from pathlib import Path


class KgxError(Exception):
    """Something the user can put right. The message says what, and is shown without a traceback."""


class Cancelled(Exception):
    """Raised inside long work once nobody waits for it."""


def failure_text(error: BaseException) -> str:
    """One line about failed work. A fault in code, such as a plug-in's, says where it happened."""
    if isinstance(error, KgxError):
        return str(error)
    if isinstance(error, MemoryError):
        return "This needs more memory than the machine has. Try smaller settings, or one job at a time."
    frames = traceback.extract_tb(error.__traceback__)
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"
