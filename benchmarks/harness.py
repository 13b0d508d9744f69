"""What the benchmarks share: where the real data is, an empty store, clocks, and one way to print a figure."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.conftest import reference_folder

MOVIELENS, LASTFM, ML1M = (
    reference_folder() / "data" / name for name in ("movielens", "lastfm", "ml1m-kgat")
)


@contextmanager
def empty_store():
    """A new KGX_HOME, for this process and those it starts."""
    before = os.environ.get("KGX_HOME")
    with tempfile.TemporaryDirectory() as home:
        os.environ["KGX_HOME"] = home
        try:
            yield Path(home)
        finally:
            os.environ.pop("KGX_HOME")
            os.environ.update({"KGX_HOME": before} if before else {})


def timed(work):
    """(seconds on the wall clock, result)."""
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


# A child's peak memory starts at its parent's size, so a small process in between starts the command.
_MEASURE = """
import os, subprocess, sys, time
started = time.perf_counter()
process = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(process.pid, 0)
print(status, time.perf_counter() - started, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6))
"""


def command(*arguments):
    """Run `kgx` in a new process: (seconds, peak gigabytes)."""
    kgx = [sys.executable, "-m", "kgx", *map(str, arguments)]
    status, seconds, gigabytes = subprocess.check_output([sys.executable, "-c", _MEASURE, *kgx]).split()
    if int(status):
        raise SystemExit(f"{' '.join(kgx)} failed")
    return float(seconds), float(gigabytes)


def show(what, value, unit="", *, at_most=None, at_least=None):
    """Print one figure, beside its target if it has one."""
    verdict = ""
    if at_most is not None:
        verdict = f"target ≤ {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    if at_least is not None:
        verdict = f"target ≥ {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    print(f"{what:<66}{value:>10.4g} {unit:<4} {verdict}", flush=True)
