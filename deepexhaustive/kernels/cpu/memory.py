"""Arrays that start on a cache line. A vector that straddles two lines takes twice as long."""

import math

import numpy as np

CACHE_LINE = 64

# glibc would hand a step's arrays back to the system, and the next step would fault them in again.
# Once it has seen a block of up to 32 MiB freed, it keeps twice as much: see mallopt(3).
np.empty(2**25 - 2**13, np.uint8)


def aligned(*shape: int, zeroed: bool = False) -> np.ndarray:
    """A contiguous float32 array."""
    size = math.prod(shape)
    room = (np.zeros if zeroed else np.empty)(size + CACHE_LINE // 4, np.float32)
    start = -room.__array_interface__["data"][0] % CACHE_LINE // 4
    return room[start : start + size].reshape(shape)
