"""Reading datasets: for the first time, again in a new process, and again in the same one."""

import json
import subprocess
import sys

from benchmarks import synthetic
from benchmarks.harness import LASTFM, ML1M, MOVIELENS, empty_store, show

# The clock starts once NumPy and SciPy are loaded, as they are for any command. A first reading
# includes importing pandas, which only parsing needs.
_LOAD = """
import json, resource, sys, time
from kgx.io.loading import load
from kgx.io.settings import DataSettings
seconds = []
for _ in range(2):
    started = time.perf_counter()
    load(sys.argv[1], DataSettings(), 0)
    seconds.append(time.perf_counter() - started)
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
print(json.dumps([*seconds, peak]))
"""


def load_twice(folder):
    """In a new process: (seconds, seconds the second time, peak gigabytes)."""
    return json.loads(subprocess.check_output([sys.executable, "-c", _LOAD, str(folder)]))


def measure(name, folder, read=None, memory=None, reopened=None):
    with empty_store():
        seconds, _, peak = load_twice(folder)
        from_cache, from_memory, _ = load_twice(folder)
    show(f"{name}: read", seconds, "s", at_most=read)
    show(f"{name}: peak memory while reading", peak, "GB", at_most=memory)
    show(f"{name}: reopened in a new process", from_cache, "s", at_most=reopened)
    show(f"{name}: reopened in the same process", from_memory * 1000, "ms")


def main():
    measure("MovieLens", MOVIELENS, read=1, reopened=0.2)
    measure("Last.fm", LASTFM)
    measure("MovieLens 1M, KGAT layout", ML1M)
    measure("MovieLens 1M, KGGLM layout", ML1M.with_name("ml1m-kgglm"))
    with synthetic.large("ten-movielens") as folder:
        measure("synthetic, 10 × MovieLens", folder)
    with synthetic.large("amazon-book") as folder:
        measure("synthetic, Amazon-Book's size", folder, read=10, memory=2)


if __name__ == "__main__":
    main()
