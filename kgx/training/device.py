"""Where torch runs. Import this only to train."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from kgx.errors import KgxError

_USUAL_THREADS = torch.get_num_threads()

_log = logging.getLogger("kgx")


@cache
def _gpu_fault() -> str:
    """Why the GPU that torch reports can't compute, or nothing if it can.

    torch reports any card that the driver knows, also one too old for its build. Only a kernel tells.
    """
    try:
        with warnings.catch_warnings(action="ignore"):  # torch's own says the same in twenty lines
            ones = torch.ones(2, 2, device="cuda")
            (ones @ ones).sum().item()
    except Exception as error:  # an old card, an old driver and a full memory each raise another kind
        return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    return ""


def _uses_gpu(name: str) -> bool:
    if name == "cpu" or not torch.cuda.is_available():
        if name == "cuda":
            raise KgxError("The device is set to cuda, but torch finds no GPU here. Set it to auto or cpu.")
        return False
    if fault := _gpu_fault():
        if name == "cuda":
            raise KgxError(
                f"The device is set to cuda, but the GPU can't be used ({fault}). Set it to auto or cpu."
            )
        _note_once(f"The GPU can't be used ({fault}), so training runs on the CPU.")
    return not fault


@cache
def _note_once(note: str) -> None:
    _log.error(note)  # a worker process keeps mere warnings to itself


@contextmanager
def torch_device(name: str, threads: int) -> Iterator[torch.device]:
    """The device for `auto`, `cpu` or `cuda`. Sums round differently when split, so threads are fixed too."""
    has_gpu = _uses_gpu(name)
    # A thread's first use of torch adopts the number last set by any thread, so get that over with first.
    torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield torch.device("cuda" if has_gpu else "cpu")
    except torch.OutOfMemoryError:
        raise KgxError("The GPU is out of memory. Lower batch_size or size, or set device to cpu.") from None
    finally:
        torch.set_num_threads(_USUAL_THREADS)
