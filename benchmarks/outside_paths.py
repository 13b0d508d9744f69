"""hopwise's paths in kgx: the metrics against its own evaluator, and the manual's lines against its own models.

KGX_HOPWISE_PYTHON names an interpreter that has hopwise 0.9.1.
"""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

import kgx
from benchmarks.harness import empty_store, show, timed
from tests.conftest import reference_folder

DATA, PUBLISHED = (
    reference_folder() / "data" / "hopwise-ml-100k",
    reference_folder() / "published" / "hopwise",
)
MANUAL = Path(__file__).parents[1] / "docs" / "outside.md"


def run_hopwise(folder):
    lines = re.search(r"# save_paths\.py\n(.*?)```", MANUAL.read_text("utf-8"), re.S)[1]
    script = Path(__file__).with_name("_hopwise_paths.py")
    python = os.environ["KGX_HOPWISE_PYTHON"]
    subprocess.run([python, "-W", "ignore", script, PUBLISHED, lines, folder], check=True)
    return json.loads((folder / "metrics.json").read_text())


def metrics(theirs):
    workspace = kgx.open(DATA, settings={"metrics.preset": "hopwise"})
    seconds, table = timed(lambda: workspace.score(PUBLISHED / "pgpr-paths.csv"))
    show("published PGPR paths: read, checked and measured", seconds, "s")
    ours = dict(zip(table["metric"], table["mean"], strict=True))
    show("  the share that exists", ours["verified"], at_least=1)
    for name, value in theirs.items():
        own = ours["coverage" if name == "fidelity" else name]
        show(f"  {name}: hopwise {value:.6f}, kgx {own:.6f}; difference", abs(own - value), at_most=0.001)


def own_objects(folder):
    for model in ("PGPR", "CAFE"):
        workspace = kgx.open(folder / model / "split", explanations={"it": folder / model / "paths.csv"})
        print(f"{model}, untrained, saved by the manual's lines:", flush=True)
        show(
            "  the share of its paths that exists",
            workspace.quality("it", "it", 10).summary()["verified"].mean,
        )


if __name__ == "__main__":
    if "KGX_HOPWISE_PYTHON" not in os.environ:
        print("Left out: KGX_HOPWISE_PYTHON is not set.")
    else:
        with empty_store(), tempfile.TemporaryDirectory() as scratch:
            metrics(run_hopwise(Path(scratch)))
            own_objects(Path(scratch))
