"""Where torch runs. Import this only to train."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from kgx.errors import KgxError

_USUAL_THREADS = torch.get_num_threads()


@contextmanager
def torch_device(name: str, threads: int) -> Iterator[torch.device]:
    """The device for `auto`, `cpu` or `cuda`. Sums round differently when split, so threads are fixed too."""
    has_gpu = name != "cpu" and torch.cuda.is_available()
    if name == "cuda" and not has_gpu:
        raise KgxError("The device is set to cuda, but torch finds no GPU here. Set it to auto or cpu.")
    # A thread's first use of torch adopts the number last set by any thread, so get that over with first.
    torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield torch.device("cuda" if has_gpu else "cpu")
    except torch.OutOfMemoryError:
        raise KgxError("The GPU is out of memory. Lower batch_size or size, or set device to cpu.") from None
    finally:
        torch.set_num_threads(_USUAL_THREADS)
