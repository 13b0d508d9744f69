"""`python -m benchmarks [NAME ...]`: each benchmark in a process of its own, one after another."""

import subprocess
import sys
from pathlib import Path

# `questions` takes an hour and `bpr_race` half as long, so they run only when named.
left_out = {"harness", "synthetic", "questions", "bpr_race"}
everything = sorted({f.stem for f in Path(__file__).parent.glob("[a-z]*.py")} - left_out)
failed = False
for name in sys.argv[1:] or everything:
    print(f"\n== {name}", flush=True)
    failed |= subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False).returncode != 0
sys.exit(failed)
