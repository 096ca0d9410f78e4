"""Compile a `.cu` file of this folder on first use, and launch its kernels."""

from functools import cache
from pathlib import Path

import cupy
import numpy as np

FOLDER = Path(__file__).parent
WARP = 32
THREADS = 256
MOST_THREADS = 1024


def launch(kernel: str, blocks: tuple[int, ...], threads: int, *arguments: object) -> None:
    """Queue "file.function" on the current device, without waiting for it.

    Integers and truth values arrive as `int`, and other numbers as `float`. NumPy arrays are sent.
    """
    _compiled(kernel)(blocks, (threads,), tuple(map(_passed, arguments)))


def threads_for(width: int) -> int:
    """Whole warps, with a thread for each of `width` values if a block can have that many."""
    return min(MOST_THREADS, -(-width // WARP) * WARP)


def address(array: cupy.ndarray) -> int:
    """Where an array starts, which is all that a kernel learns of it."""
    if not array.flags.c_contiguous:
        raise ValueError("a CUDA kernel needs contiguous arrays")
    return array.data.ptr


@cache
def _compiled(kernel: str) -> cupy.RawKernel:
    file, function = kernel.split(".")
    # Pasted in, because CuPy's cache on disk would miss a change to an included file.
    parts = (FOLDER / name for name in ("common.cuh", f"{file}.cu"))
    return cupy.RawKernel("".join(part.read_text("ascii") for part in parts), function)


def _passed(argument: object) -> object:
    if isinstance(argument, int):
        return np.int32(argument)
    if isinstance(argument, float):
        return np.float32(argument)
    array = cupy.asarray(argument)
    address(array)
    return array
