"""ReLU and the output layer for a few rows, shared by both kinds of region kernel.

Labels go six at a time, so that their sums stay in registers. Matrices are padded to suit.
"""

import numpy as np

from deepexhaustive.model.fused.cpu.compiling import ZERO, inlined, kernel
from deepexhaustive.model.fused.cpu.lanes import LANES, Lanes, fill, if_less, load, store, total
from deepexhaustive.model.fused.cpu.memory import aligned

GROUP = 6
Six = tuple[Lanes, ...]


def pad_labels(w: np.ndarray) -> np.ndarray:
    """A contiguous copy of (…, C, F) with rows of zeros added, up to a multiple of GROUP."""
    padded = aligned(*w.shape[:-2], -(-w.shape[-2] // GROUP) * GROUP, w.shape[-1], zeroed=True)
    padded[..., : w.shape[-2], :] = w
    return padded


def halves(region_offsets: np.ndarray) -> tuple[int, int, int]:
    """Tokens 0, about T / 2 and T, such that no region crosses the middle one."""
    widths = np.diff(region_offsets)
    middle = len(widths) // 2
    return 0, middle + int(np.argmax(widths[middle:] == 1)) + 1, len(widths)


@inlined
def _load_six(w: np.ndarray, c: int, k: int) -> Six:
    first = load(w, (c, k)), load(w, (c + 1, k)), load(w, (c + 2, k))
    return (*first, load(w, (c + 3, k)), load(w, (c + 4, k)), load(w, (c + 5, k)))


@inlined
def _add_scaled(s: Six, w: Six, x: Lanes) -> Six:
    first = s[0] + w[0] * x, s[1] + w[1] * x, s[2] + w[2] * x
    return (*first, s[3] + w[3] * x, s[4] + w[4] * x, s[5] + w[5] * x)


@kernel
def score(x: np.ndarray, w: np.ndarray, out: np.ndarray) -> None:
    """out (M, C) = relu(x (M, F)) @ w (C, F).T"""
    zero = fill(ZERO)
    for c in range(0, len(w), GROUP):
        for row in range(len(x)):
            sums: Six = zero, zero, zero, zero, zero, zero
            for k in range(0, x.shape[1], LANES):
                value = load(x, (row, k))
                sums = _add_scaled(sums, _load_six(w, c, k), if_less(value, ZERO, ZERO, value))
            for n in range(GROUP):
                out[row, c + n] = total(sums[n])


@kernel
def score_backward(
    x: np.ndarray, w: np.ndarray, g: np.ndarray, gx: np.ndarray, gw: np.ndarray
) -> None:
    """From g (M, C), set the gradient gx (M, F) of `score`, and add to the gradient gw (C, F)."""
    for group in range(len(w) // GROUP):
        c = GROUP * group
        for k in range(0, x.shape[1], LANES):
            v, sums = _load_six(w, c, k), _load_six(gw, c, k)
            for row in range(len(x)):
                s = (
                    g[row, c],
                    g[row, c + 1],
                    g[row, c + 2],
                    g[row, c + 3],
                    g[row, c + 4],
                    g[row, c + 5],
                )
                value = load(x, (row, k))
                sums = _add_scaled(sums, s, if_less(value, ZERO, ZERO, value))
                slope = (
                    s[0] * v[0]
                    + s[1] * v[1]
                    + s[2] * v[2]
                    + s[3] * v[3]
                    + s[4] * v[4]
                    + s[5] * v[5]
                )
                slope = if_less(ZERO, value, slope, ZERO)
                store(gx, (row, k), load(gx, (row, k)) + slope if group else slope)
            for n in range(GROUP):
                store(gw, (c + n, k), sums[n])
