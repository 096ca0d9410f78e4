"""ReLU and the output layer for one vector, shared by both kinds of region kernel.

Labels go three at a time, so that the vector is read a third as often. Matrices are padded to suit.
"""

import numpy as np

from deepexhaustive.network.fused.cpu.compiling import ZERO, inlined
from deepexhaustive.network.fused.cpu.lanes import LANES, fill, if_less, load, store, total

GROUP = 3


def pad_labels(w: np.ndarray) -> np.ndarray:
    """A contiguous copy of (…, C, F) with rows of zeros added, up to a multiple of GROUP."""
    padded = np.zeros((*w.shape[:-2], -(-w.shape[-2] // GROUP) * GROUP, w.shape[-1]), np.float32)
    padded[..., : w.shape[-2], :] = w
    return padded


def halves(region_offsets: np.ndarray) -> tuple[int, int, int]:
    """Tokens 0, about T / 2 and T, such that no region crosses the middle one."""
    widths = np.diff(region_offsets)
    middle = len(widths) // 2
    return 0, middle + int(np.argmax(widths[middle:] == 1)) + 1, len(widths)


@inlined
def score(x: np.ndarray, row: int, w: np.ndarray, out: np.ndarray) -> None:
    """out (C,) = w (C, F) @ relu(x[row])."""
    for c in range(0, len(w), GROUP):
        first = second = third = fill(ZERO)
        for k in range(0, x.shape[1], LANES):
            value = load(x, (row, k))
            active = if_less(value, ZERO, ZERO, value)
            first += active * load(w, (c, k))
            second += active * load(w, (c + 1, k))
            third += active * load(w, (c + 2, k))
        out[c], out[c + 1], out[c + 2] = total(first), total(second), total(third)


@inlined
def score_backward(
    x: np.ndarray, row: int, w: np.ndarray, g: np.ndarray, gx: np.ndarray, gw: np.ndarray
) -> None:
    """Add the gradients of `score` to gx (F,) and gw (C, F)."""
    for c in range(0, len(w), GROUP):
        slopes = g[c], g[c + 1], g[c + 2]
        for k in range(0, x.shape[1], LANES):
            value, g_active = load(x, (row, k)), fill(ZERO)
            active = if_less(value, ZERO, ZERO, value)
            for n in range(GROUP):
                g_active += slopes[n] * load(w, (c + n, k))
                store(gw, (c + n, k), load(gw, (c + n, k)) + slopes[n] * active)
            store(gx, (k,), load(gx, (k,)) + if_less(ZERO, value, g_active, ZERO))
