"""How kernels are compiled, their float32 constants, and arrays that start on a cache line."""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import event

from deepexhaustive.progress import Progress

ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)

# Loops vectorise only if sums may be reordered and division may not raise. NaN keeps its meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
}


class _Announcement(event.Listener):
    """Explains the wait on a first run. Loading a cached kernel causes no such event."""

    is_due = True

    def on_start(self, started: event.Event) -> None:
        if self.is_due and started.data["dispatcher"].__module__.startswith("deepexhaustive"):
            self.is_due, progress = False, Progress(shown=True)
            if progress.in_terminal or progress.in_notebook:
                progress.say("compiling kernels, which takes up to a minute and happens only once")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcement())


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Numba caches beside the source or, if that folder is read-only, in the user's cache."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither can be written
        return numba.njit(**_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A part of a kernel."""
    return numba.njit(forceinline=True, **_OPTIONS)(function)


CACHE_LINE = 64

# glibc would hand a step's arrays back to the system, and the next step would fault them in again.
# Once it has seen a block of up to 32 MiB freed, it keeps twice as much: see mallopt(3).
np.empty(2**25 - 2**13, np.uint8)


def aligned(*shape: int, zeroed: bool = False) -> np.ndarray:
    """A contiguous float32 array. A vector that straddles two cache lines takes twice as long."""
    size = math.prod(shape)
    room = (np.zeros if zeroed else np.empty)(size + CACHE_LINE // 4, np.float32)
    start = -room.__array_interface__["data"][0] % CACHE_LINE // 4
    return room[start : start + size].reshape(shape)
