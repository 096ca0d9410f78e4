"""How kernels are compiled, and the float32 constants that keep them out of float64."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)

# Loops vectorise only if sums may be reordered and division may not raise. NaN keeps its meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Numba caches beside the source or, if that folder is read-only, in the user's cache."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither can be written
        return numba.njit(**_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A part of a kernel."""
    return numba.njit(forceinline=True, **_OPTIONS)(function)
