"""Self-attention without padding: small products for each sequence of L rows and each head.

x is (P, 3 × width), with queries, keys and values side by side. `kept` is the dropout's
(P, heads, longest) choice, or empty. The backward pass computes the weights again.
"""

from collections.abc import Callable

import numpy as np

from deepexhaustive.kernels.cpu.compiling import ZERO, kernel
from deepexhaustive.kernels.cpu.lanes import LANES, load, store
from deepexhaustive.kernels.cpu.memory import aligned
from deepexhaustive.kernels.cpu.product import WIDTH
from deepexhaustive.kernels.threads import in_parallel
from deepexhaustive.transformer.kernels.activations import FEWEST_ROWS, softmax
from deepexhaustive.transformer.kernels.linear import multiply_columns, transpose

# As NumPy's types, because Numba compiles a kernel again for each of Python's constants.
_TRANSPOSED, _PLAIN, _FIRST = np.True_, np.False_, np.intp(0)


def attend(
    x: np.ndarray, offsets: np.ndarray, heads: int, kept: np.ndarray, boost: float
) -> np.ndarray:
    """The (P, width) output. Dropout multiplies the weights that it keeps by `boost`."""
    y = aligned(len(x), x.shape[1] // 3)
    _by_heads(_forward, x, offsets, heads, kept, boost, y)
    return y


def attend_backward(
    x: np.ndarray, offsets: np.ndarray, heads: int, kept: np.ndarray, boost: float, g: np.ndarray
) -> np.ndarray:
    gx = aligned(*x.shape)
    _by_heads(_backward, x, offsets, heads, kept, boost, g, gx)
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
def _forward(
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
            softmax(weights, scale)
            _drop(weights, kept[start:stop], head, boost)
            _put(y[start:stop], _FIRST, head, _product(weights, value, _PLAIN, room))


@kernel
def _backward(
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
            softmax(weights, scale)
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
