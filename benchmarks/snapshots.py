"""`kgx snapshot` on the demo: twenty checks in a row give no false alarm, and one takes 30 s at most."""

import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import command, show, timed


def main(runs=20):
    folder = Path(tempfile.mkdtemp(prefix="kgx-benchmark-"))
    show("Saving every page of the demo, from an empty store", command("snapshot", "--out", folder)[0], "s")
    seconds, alarms = [], 0
    for run in range(runs):
        check = ["snapshot", "--check", folder, "--report", folder / f"report-{run}.html"]
        took, done = timed(
            lambda check=check: subprocess.run(
                [sys.executable, "-m", "kgx", *check], capture_output=True, text=True
            )
        )
        seconds.append(took)
        if done.returncode:
            alarms += 1
            print(done.stdout or done.stderr, flush=True)
    show("A full check, the median", statistics.median(seconds), "s", at_most=30)
    show("A full check, the slowest", max(seconds), "s", at_most=30)
    show(f"False alarms in {runs} checks", alarms, at_most=0)
    if not alarms:  # otherwise the reports stay, to be read
        shutil.rmtree(folder)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
