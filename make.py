"""Sets up .venv if need be, and then starts the dashboard or the tests. It needs nothing but Python.

    python make.py run [options of `kgx app`]
    python make.py test [options of pytest]
    python make.py install | install-dev

The Makefile calls this, and on Windows `py make.py run` stands in for `make run`. An old Python must
be able to read it, so that it can say which one is needed.
"""

from __future__ import annotations

import os
import platform
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

OLDEST, NEWEST = (3, 11), (3, 14)  # the pinned torch has no build for a newer Python
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
# What the CUDA build of the pinned torch needs. On an older card it starts, and then every kernel fails.
LEAST_CAPABILITY, LEAST_DRIVER = 7.5, 580
CUDA_SIZE = "about 3 GB to download, and 5 GB on the disk"

# Each set-up has a stamp, which lets later runs start at once and with no network.
EXTRAS = {"installed": "figures", "installed-dev": "dev"}
# Files keep their order, so that the slow browser tests come first and neither worker ends with them.
TEST_OPTIONS = ["-n", "2", "--dist", "loadfile", "--no-loadscope-reorder"]


def say(text: str) -> None:
    print(f"\n==> {text}", flush=True)


def check_system() -> None:
    """Stop where the pinned torch can't be installed, which pip would report only as a missing version."""
    if not OLDEST <= sys.version_info[:2] <= NEWEST:
        wanted = " to ".join(".".join(map(str, version)) for version in (OLDEST, NEWEST))
        sys.exit(
            f"kgx needs Python {wanted}, and this is {platform.python_version()}. "
            "Name another, as in `make run PYTHON=python3.12` or `py -3.12 make.py run`."
        )
    if platform.system() == "Darwin" and platform.machine() != "arm64":
        sys.exit("On a Mac, PyTorch needs Apple silicon and a Python that is built for it.")


def has_usable_gpu() -> bool:
    """Whether NVIDIA's driver reports a card on which torch's CUDA build can run."""
    query = ["nvidia-smi", "--query-gpu=compute_cap,driver_version", "--format=csv,noheader"]
    try:
        report = subprocess.run(query, capture_output=True, text=True, timeout=30, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return False
    cards = re.findall(r"(\d+\.\d+), (\d+)", report)
    return any(float(card) >= LEAST_CAPABILITY and int(driver) >= LEAST_DRIVER for card, driver in cards)


def pip(*arguments: str, silent: bool = False) -> bool:
    """Whether `pip install` succeeded. It shows its own progress bars, except in CI."""
    command = [str(PYTHON), "-m", "pip", "install", "--disable-pip-version-check", *arguments]
    quiet = ["--quiet"] if os.environ.get("CI") else []
    return not subprocess.run([*command, *quiet], cwd=ROOT, capture_output=silent).returncode


def install_torch() -> None:
    """Install torch by itself, because on Linux the build on PyPI brings all of CUDA with it."""
    requirements = (ROOT / "requirements.txt").read_text("utf-8")
    (version,) = re.findall(r"(?m)^torch==(\S+)", requirements)
    pin, build = f"torch=={version}", os.environ.get("KGX_TORCH", "").lower()
    if build not in ("", "cpu", "cuda"):
        sys.exit(f"KGX_TORCH is cpu or cuda, and not {build!r}.")
    if any(VENV.glob(f"[Ll]ib/**/site-packages/torch-{version}*.dist-info")):
        say("2 of 3: PyTorch is already here")
    elif platform.system() != "Linux":
        say("2 of 3: PyTorch's CPU build comes with the other packages")
    elif build == "cuda" or (not build and has_usable_gpu()):
        say(f"2 of 3: PyTorch comes with the other packages, in its build for NVIDIA GPUs: {CUDA_SIZE}.")
        print(
            "    For the CPU build, of about 200 MB, press Ctrl-C and run `make run KGX_TORCH=cpu`.",
            flush=True,
        )
    else:
        say(
            "2 of 3: Installing PyTorch's CPU build, about 200 MB"
            + (", as there is no usable GPU" * (not build))
        )
        # A folder of wheels that pip is configured with, as on a cluster without internet, comes first.
        is_local = pip("--no-deps", "--no-index", f"{pin}+cpu", silent=True)
        if not is_local and not pip("--no-deps", "--index-url", CPU_INDEX, pin):
            sys.exit(
                f"PyTorch's CPU build could not be had from {CPU_INDEX}. Try again, or take the build on PyPI, "
                f"which also runs without a GPU but is {CUDA_SIZE}: make run KGX_TORCH=cuda"
            )


def is_current(stamp: Path) -> bool:
    changed = max((ROOT / name).stat().st_mtime for name in ("pyproject.toml", "requirements.txt"))
    return stamp.exists() and stamp.stat().st_mtime >= changed


def install(stamp: str) -> None:
    if is_current(VENV / stamp):
        return
    say(f"1 of 3: Setting up {VENV}. This takes a few minutes, and only the first time")
    if not any(PYTHON.parent.glob("pip*")):
        check_system()
        if subprocess.run([sys.executable, "-m", "venv", str(VENV)]).returncode:
            sys.exit(
                "Python could not make a virtual environment. On Debian or Ubuntu, install python3-venv."
            )
    install_torch()
    say("3 of 3: Installing kgx and the packages that it needs, about 400 MB")
    if not pip("--editable", f".[{EXTRAS[stamp]}]"):
        sys.exit("The installation failed; pip's reason is above. Run the same command to go on from there.")
    for name in {"installed", stamp}:
        (VENV / name).touch()


def start(*arguments: str) -> None:
    """Hand over to a module in the environment."""
    command = [str(PYTHON), "-m", *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)
    with subprocess.Popen(command) as process:  # Windows can't replace a process
        while process.poll() is None:
            with suppress(KeyboardInterrupt):  # the other process gets Ctrl-C too, and ends in its own time
                process.wait()
    sys.exit(process.returncode)


def main(task: str = "", *options: str) -> None:
    if task not in ("run", "test", "install", "install-dev"):
        sys.exit(__doc__)
    install("installed" if task in ("run", "install") else "installed-dev")
    if task == "run":
        start("kgx", "app", *options)
    if task == "test":
        os.chdir(ROOT)
        os.environ["OMP_NUM_THREADS"] = "1"  # or the workers' numerical libraries would fight over the cores
        start("pytest", *TEST_OPTIONS, *options)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit("\nStopped. Run the same command to go on.")
