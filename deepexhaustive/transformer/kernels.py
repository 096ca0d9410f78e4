"""The CPU's kernels for a transformer's GELU, layer normalisation and attention.

Each row of a result is summed in one order, whatever the other rows and the number of threads.
"""

import math
from collections.abc import Callable

import numpy as np

from deepexhaustive.kernels.cpu.compiling import HALF, ONE, ZERO, aligned, inlined, kernel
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
from deepexhaustive.kernels.cpu.product import WIDTH
from deepexhaustive.kernels.threads import in_parallel
from deepexhaustive.transformer.products import FEWEST_ROWS, multiply_columns, transpose

# Smaller powers would lead to denormal gradients, which some processors take very slowly.
_LOWEST_LOG = np.float32(-40)
_LOG_2, _LOG2_E = np.float32(math.log(2)), np.float32(1 / math.log(2))
_E2, _E3, _E4, _E5, _E6 = (np.float32(1 / math.factorial(k)) for k in range(2, 7))
# The normal distribution's tail, good to 7.5e-8: Abramowitz and Stegun, formula 26.2.17.
_P, _PEAK = np.float32(0.2316419), np.float32((2 * math.pi) ** -0.5)
_B1, _B2, _B3, _B4, _B5 = map(
    np.float32, (0.319381530, -0.356563782, 1.781477937, -1.821255978, 1.330274429)
)
# These have NumPy's types, because Numba compiles a kernel again for each of Python's constants.
_TRANSPOSED, _PLAIN, _FIRST = np.True_, np.False_, np.intp(0)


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


def add_and_norm(
    x: np.ndarray, residual: np.ndarray, gamma: np.ndarray, beta: np.ndarray, epsilon: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The (P, width) output, the same before gamma and beta, and each row's 1 / deviation."""
    y, normal, scales = aligned(*x.shape), aligned(*x.shape), aligned(len(x))

    def run(rows: slice) -> None:
        results = y[rows], normal[rows], scales[rows]
        _norm_forward(x[rows], residual[rows], gamma, beta, np.float32(epsilon), *results)

    in_parallel(run, len(x), FEWEST_ROWS)
    return y, normal, scales


def norm_backward(
    normal: np.ndarray, scales: np.ndarray, gamma: np.ndarray, g: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The gradients of the sum that was normalised, of gamma and of beta."""
    gradients = aligned(*g.shape), np.zeros_like(gamma), np.zeros_like(gamma)
    _norm_backward(normal, scales, gamma, g, *gradients)
    return gradients


@kernel
def _norm_forward(
    x: np.ndarray,
    residual: np.ndarray,
    gamma: np.ndarray,
    beta: np.ndarray,
    epsilon: np.float32,
    y: np.ndarray,
    normal: np.ndarray,
    scales: np.ndarray,
) -> None:
    width = x.shape[1]
    share = ONE / np.float32(width)
    for row in range(len(x)):
        summed, squares = ZERO, ZERO
        for k in range(width):
            summed += x[row, k] + residual[row, k]
        mean = share * summed
        for k in range(width):
            centred = x[row, k] + residual[row, k] - mean
            squares += centred * centred
        scales[row] = scale = ONE / np.sqrt(share * squares + epsilon)
        for k in range(width):
            normal[row, k] = scale * (x[row, k] + residual[row, k] - mean)
        for k in range(width):
            y[row, k] = gamma[k] * normal[row, k] + beta[k]


@kernel
def _norm_backward(
    normal: np.ndarray,
    scales: np.ndarray,
    gamma: np.ndarray,
    g: np.ndarray,
    gx: np.ndarray,
    g_gamma: np.ndarray,
    g_beta: np.ndarray,
) -> None:
    width = g.shape[1]
    share = ONE / np.float32(width)
    for row in range(len(g)):
        summed, along, scale = ZERO, ZERO, scales[row]
        for k in range(width):
            summed += gamma[k] * g[row, k]
            along += gamma[k] * g[row, k] * normal[row, k]
        for k in range(width):
            gx[row, k] = scale * (gamma[k] * g[row, k] - share * (summed + along * normal[row, k]))
        for k in range(width):
            g_gamma[k] += g[row, k] * normal[row, k]
            g_beta[k] += g[row, k]


def attend(
    x: np.ndarray, offsets: np.ndarray, heads: int, kept: np.ndarray, boost: float
) -> np.ndarray:
    """Self-attention without padding: small products for each window and each head.

    `x` is (P, 3 × width), with queries, keys and values side by side, and the result is (P, width).
    `kept` is the dropout's (P, heads, longest) mask, or is empty. Dropout multiplies the weights
    that it keeps by `boost`.
    """
    y = aligned(len(x), x.shape[1] // 3)
    _by_heads(_attention_forward, x, offsets, heads, kept, boost, y)
    return y


def attend_backward(
    x: np.ndarray, offsets: np.ndarray, heads: int, kept: np.ndarray, boost: float, g: np.ndarray
) -> np.ndarray:
    """The gradient of `x`. The attention weights are computed again, instead of being stored."""
    gx = aligned(*x.shape)
    _by_heads(_attention_backward, x, offsets, heads, kept, boost, g, gx)
    return gx


def _by_heads(
    function: Callable[..., None],
    x: np.ndarray,
    offsets: np.ndarray,
    heads: int,
    kept: np.ndarray,
    boost: float,
    *others: np.ndarray,
) -> None:
    size = x.shape[1] // (3 * heads)
    arrays = [array.reshape(len(x), -1, heads, size) for array in (x, *others)]

    def run(share: slice) -> None:
        room = aligned(max(size, np.diff(offsets).max()), WIDTH)
        function(*arrays, offsets, share.start, share.stop, kept, np.float32(boost), room)

    in_parallel(run, heads, -(-heads * FEWEST_ROWS // (2 * len(x))))


@kernel
def _attention_forward(
    x: np.ndarray,
    y: np.ndarray,
    offsets: np.ndarray,
    first_head: int,
    after_head: int,
    kept: np.ndarray,
    boost: np.float32,
    room: np.ndarray,
) -> None:
    scale = np.float32(x.shape[3] ** -0.5)
    for sequence in range(len(offsets) - 1):
        start, stop = offsets[sequence], offsets[sequence + 1]
        for head in range(first_head, after_head):
            query, key, value = [_get(x[start:stop], part, head) for part in range(3)]
            weights = _product(query, key, _TRANSPOSED, room)
            _softmax(weights, scale)
            _drop(weights, kept[start:stop], head, boost)
            _put(y[start:stop], _FIRST, head, _product(weights, value, _PLAIN, room))


@kernel
def _attention_backward(
    x: np.ndarray,
    g: np.ndarray,
    gx: np.ndarray,
    offsets: np.ndarray,
    first_head: int,
    after_head: int,
    kept: np.ndarray,
    boost: np.float32,
    room: np.ndarray,
) -> None:
    scale = np.float32(x.shape[3] ** -0.5)
    for sequence in range(len(offsets) - 1):
        start, stop = offsets[sequence], offsets[sequence + 1]
        for head in range(first_head, after_head):
            query, key, value = [_get(x[start:stop], part, head) for part in range(3)]
            g_output = _get(g[start:stop], _FIRST, head)
            weights = _product(query, key, _TRANSPOSED, room)
            _softmax(weights, scale)
            slopes = _product(g_output, value, _TRANSPOSED, room)
            _drop(slopes, kept[start:stop], head, boost)
            _softmax_backward(weights, slopes, scale)
            _drop(weights, kept[start:stop], head, boost)
            g_query = _product(slopes, key, _PLAIN, room)
            g_key = _product(_transposed(slopes), query, _PLAIN, room)
            g_value = _product(_transposed(weights), g_output, _PLAIN, room)
            for part, gradient in enumerate((g_query, g_key, g_value)):
                _put(gx[start:stop], part, head, gradient)


@kernel
def _softmax(x: np.ndarray, scale: np.float32) -> None:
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


@kernel
def _softmax_backward(weights: np.ndarray, slopes: np.ndarray, scale: np.float32) -> None:
    """Turn the (L, L) gradient of the weights into that of the scores."""
    for row in range(len(weights)):
        mean = ZERO
        for k in range(len(weights)):
            mean += weights[row, k] * slopes[row, k]
        for k in range(0, len(weights), LANES):
            slope = scale * load(weights, (row, k)) * (load(slopes, (row, k)) - mean)
            store(slopes, (row, k), slope)


@kernel
def _drop(weights: np.ndarray, kept: np.ndarray, head: int, boost: np.float32) -> None:
    for row in range(len(kept)):
        for k in range(len(weights)):
            weights[row, k] *= boost * np.float32(kept[row, head, k])


@kernel
def _get(x: np.ndarray, part: int, head: int) -> np.ndarray:
    """A contiguous copy of `x[:, part, head]`."""
    block = np.empty((len(x), x.shape[3]), np.float32)
    for row in range(len(x)):
        for k in range(0, x.shape[3], LANES):
            store(block, (row, k), load(x, (row, part, head, k)))
    return block


@kernel
def _put(x: np.ndarray, part: int, head: int, block: np.ndarray) -> None:
    for row in range(len(x)):
        for k in range(0, x.shape[3], LANES):
            store(x, (row, part, head, k), load(block, (row, k)))


@kernel
def _product(a: np.ndarray, b: np.ndarray, transposed: bool, room: np.ndarray) -> np.ndarray:
    out = np.empty((len(a), len(b) if transposed else b.shape[1]), np.float32)
    multiply_columns(out, a, b, transposed, room[0, :0], room, _FIRST, out.shape[1])
    return out


@kernel
def _transposed(square: np.ndarray) -> np.ndarray:
    out = np.empty(square.shape, np.float32)
    transpose(out, square, _FIRST)
    return out
