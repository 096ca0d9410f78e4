"""GELU and the softmax, over an exponential that works on LANES values at a time."""

import math

import numpy as np

from deepexhaustive.kernels.cpu.compiling import HALF, ONE, ZERO, inlined, kernel
from deepexhaustive.kernels.cpu.lanes import (
    LANES,
    Lanes,
    fill,
    if_less,
    load,
    nearest_whole,
    power_of_two,
    store,
    total,
)
from deepexhaustive.kernels.cpu.memory import aligned
from deepexhaustive.kernels.threads import in_parallel

FEWEST_ROWS = 128  # for a thread
# Smaller powers would lead to denormal gradients, which some processors take very slowly.
_LOWEST_LOG = np.float32(-40)
_LOG_2, _LOG2_E = np.float32(math.log(2)), np.float32(1 / math.log(2))
_E2, _E3, _E4, _E5, _E6 = (np.float32(1 / math.factorial(k)) for k in range(2, 7))
# The normal distribution's tail, good to 7.5e-8: Abramowitz and Stegun, formula 26.2.17.
_P, _PEAK = np.float32(0.2316419), np.float32((2 * math.pi) ** -0.5)
_B1, _B2, _B3, _B4, _B5 = map(
    np.float32, (0.319381530, -0.356563782, 1.781477937, -1.821255978, 1.330274429)
)


def gelu(x: np.ndarray) -> np.ndarray:
    y = aligned(*x.shape)
    in_parallel(lambda rows: _gelu(x[rows], y[rows]), len(x), FEWEST_ROWS)
    return y


def gelu_backward(x: np.ndarray, g: np.ndarray) -> np.ndarray:
    gx = aligned(*x.shape)
    in_parallel(lambda rows: _gelu_backward(x[rows], g[rows], gx[rows]), len(x), FEWEST_ROWS)
    return gx


@inlined
def _exp(x: Lanes) -> Lanes:
    """For x up to 0: a whole power of two, times a Taylor series for the rest."""
    x = if_less(x, _LOWEST_LOG, _LOWEST_LOG, x)
    whole = nearest_whole(x * _LOG2_E)
    r = x - whole * _LOG_2
    series = ONE + r * (ONE + r * (_E2 + r * (_E3 + r * (_E4 + r * (_E5 + r * _E6)))))
    return power_of_two(whole) * series


@inlined
def _normal(x: Lanes) -> tuple[Lanes, Lanes]:
    """The standard normal distribution function and its density."""
    density = _PEAK * _exp(-HALF * x * x)
    t = ONE / (ONE + _P * if_less(x, ZERO, ZERO - x, x))
    tail = density * t * (_B1 + t * (_B2 + t * (_B3 + t * (_B4 + t * _B5))))
    return if_less(x, ZERO, tail, ONE - tail), density


@kernel
def _gelu(x: np.ndarray, y: np.ndarray) -> None:
    for row in range(len(x)):
        for k in range(0, x.shape[1], LANES):
            value = load(x, (row, k))
            store(y, (row, k), value * _normal(value)[0])


@kernel
def _gelu_backward(x: np.ndarray, g: np.ndarray, gx: np.ndarray) -> None:
    for row in range(len(x)):
        for k in range(0, x.shape[1], LANES):
            value = load(x, (row, k))
            below, density = _normal(value)
            store(gx, (row, k), load(g, (row, k)) * (below + value * density))


@kernel
def softmax(x: np.ndarray, scale: np.float32) -> None:
    """Replace each row by the softmax of `scale` times it."""
    width = x.shape[1]
    for row in range(len(x)):
        top = x[row, 0]
        for k in range(width):
            top = x[row, k] if x[row, k] > top else top
        for k in range(0, width, LANES):
            store(x, (row, k), _exp(scale * (load(x, (row, k)) - top)))
    for row in range(len(x)):
        sums = fill(ZERO)
        for k in range(0, width, LANES):
            sums += load(x, (row, k))
        share = ONE / total(sums)
        for k in range(0, width, LANES):
            store(x, (row, k), share * load(x, (row, k)))
