"""ReLU and the output layer for a few rows, shared by the kernels of both heads.

Six labels are computed together, which is as many sums as the registers hold. Matrices are padded
with zeros: to a multiple of six labels, and to rows of whole registers.
"""

import numpy as np

from deepexhaustive.kernels.cpu.compiling import ZERO, inlined, kernel
from deepexhaustive.kernels.cpu.lanes import (
    LANES,
    Lanes,
    fill,
    if_less,
    load_spread,
    load_whole,
    store_whole,
    total,
)
from deepexhaustive.kernels.cpu.memory import aligned

GROUP = 6
Six = tuple[Lanes, ...]


def padded(w: np.ndarray) -> np.ndarray:
    """A contiguous copy of a (C, F) matrix of weights, padded both ways."""
    result = aligned(-(-len(w) // GROUP) * GROUP, in_whole_registers(w.shape[1]), zeroed=True)
    result[: len(w), : w.shape[1]] = w
    return result


def in_whole_registers(size: int) -> int:
    return -(-size // LANES) * LANES


def halves(region_offsets: np.ndarray) -> tuple[int, int, int]:
    """Tokens 0, about T / 2 and T, such that no region crosses the middle one."""
    widths = np.diff(region_offsets)
    middle = len(widths) // 2
    return 0, middle + int(np.argmax(widths[middle:] == 1)) + 1, len(widths)


@inlined
def _load_six(w: np.ndarray, c: int, k: int) -> Six:
    first = load_whole(w, (c, k)), load_whole(w, (c + 1, k)), load_whole(w, (c + 2, k))
    return (*first, load_whole(w, (c + 3, k)), load_whole(w, (c + 4, k)), load_whole(w, (c + 5, k)))


@inlined
def _spread_six(g: np.ndarray, row: int, c: int) -> Six:
    first = load_spread(g, (row, c)), load_spread(g, (row, c + 1)), load_spread(g, (row, c + 2))
    last = load_spread(g, (row, c + 3)), load_spread(g, (row, c + 4)), load_spread(g, (row, c + 5))
    return (*first, *last)


@inlined
def _add_scaled(s: Six, w: Six, x: Lanes) -> Six:
    first = s[0] + w[0] * x, s[1] + w[1] * x, s[2] + w[2] * x
    return (*first, s[3] + w[3] * x, s[4] + w[4] * x, s[5] + w[5] * x)


@inlined
def _relu(x: Lanes) -> Lanes:
    return if_less(x, ZERO, ZERO, x)


@inlined
def _through_relu(x: Lanes, g: Six, w: Six) -> Lanes:
    """The gradient of x, from those of the six scores of relu(x)."""
    slope = (g[0] * w[0] + g[1] * w[1] + g[2] * w[2]) + (g[3] * w[3] + g[4] * w[4] + g[5] * w[5])
    return if_less(ZERO, x, slope, ZERO)


@kernel
def score(x: np.ndarray, w: np.ndarray, out: np.ndarray) -> None:
    """out (M, C) = relu(x (M, F)) @ w (C, F).T"""
    zero = fill(ZERO)
    for c in range(0, len(w), GROUP):
        for row in range(len(x)):
            sums: Six = zero, zero, zero, zero, zero, zero
            for k in range(0, x.shape[1], LANES):
                sums = _add_scaled(sums, _load_six(w, c, k), _relu(load_whole(x, (row, k))))
            for n in range(GROUP):
                out[row, c + n] = total(sums[n])


@kernel
def score_backward(
    x: np.ndarray, w: np.ndarray, g: np.ndarray, gx: np.ndarray, gw: np.ndarray
) -> None:
    """From g (M, C), set the gradient gx (M, F) of `score`, and add to the gradient gw (C, F)."""
    # Two passes, because the registers cannot hold six weights and six sums at once.
    for c in range(0, len(w), GROUP):
        for k in range(0, x.shape[1], LANES):
            sums = _load_six(gw, c, k)
            for row in range(len(x)):
                sums = _add_scaled(sums, _spread_six(g, row, c), _relu(load_whole(x, (row, k))))
            for n in range(GROUP):
                store_whole(gw, (c + n, k), sums[n])
        for row in range(len(x)):
            s = _spread_six(g, row, c)
            for k in range(0, x.shape[1], LANES):
                slope = _through_relu(load_whole(x, (row, k)), s, _load_six(w, c, k))
                store_whole(gx, (row, k), load_whole(gx, (row, k)) + slope if c else slope)


@inlined
def score_sums(x: np.ndarray, w: np.ndarray, running: np.ndarray, out: np.ndarray) -> None:
    """`score` for the running sums of x's rows. `running` (F,) is room for one of them."""
    zero = fill(ZERO)
    for c in range(0, len(w), GROUP):
        for row in range(len(x)):
            sums: Six = zero, zero, zero, zero, zero, zero
            for k in range(0, x.shape[1], LANES):
                value = load_whole(x, (row, k))
                if row:
                    value += load_whole(running, (k,))
                store_whole(running, (k,), value)
                sums = _add_scaled(sums, _load_six(w, c, k), _relu(value))
            for n in range(GROUP):
                out[row, c + n] = total(sums[n])


@inlined
def score_sums_backward(
    x: np.ndarray, w: np.ndarray, g: np.ndarray, slopes: np.ndarray, gx: np.ndarray, gw: np.ndarray
) -> None:
    """Add to both gradients of `score_sums`. `slopes` (M, LANES) is room for the work."""
    for c in range(0, len(w), GROUP):
        for k in range(0, x.shape[1], LANES):
            running, weights, sums = fill(ZERO), _load_six(w, c, k), _load_six(gw, c, k)
            for row in range(len(x)):
                running += load_whole(x, (row, k))
                s = _spread_six(g, row, c)
                sums = _add_scaled(sums, s, _relu(running))
                store_whole(slopes, (row, 0), _through_relu(running, s, weights))
            for n in range(GROUP):
                store_whole(gw, (c + n, k), sums[n])
            later = fill(ZERO)  # a row is in its own sum and in every later one
            for row in range(len(x) - 1, -1, -1):
                later += load_whole(slopes, (row, 0))
                store_whole(gx, (row, k), load_whole(gx, (row, k)) + later)
