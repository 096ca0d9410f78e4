"""Large matrix products, from the tiles of `product`.

Each panel of the right-hand side is made just before its use, and is still in the cache then. That
is a little faster than BLAS for a batch, and twice as fast for one sentence.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from deepexhaustive.kernels.cpu.compiling import kernel
from deepexhaustive.kernels.cpu.lanes import LANES, access, intrinsic, load, store
from deepexhaustive.kernels.cpu.memory import aligned
from deepexhaustive.kernels.cpu.product import SHORT, TALL, WIDTH, tile
from deepexhaustive.kernels.threads import in_parallel

_ROWS_AT_ONCE = 2048  # every panel reads them all, so they should stay in the last cache
_FEWEST_PANELS = 2  # for a thread
_NO_BIAS = np.empty(0, np.float32)


def linear(x: np.ndarray, w: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(P, N) from x (P, K), w (N, K) and b (N,)."""
    return _product(x, w, True, b)


def linear_backward(x: np.ndarray, w: np.ndarray, g: np.ndarray) -> tuple[np.ndarray, ...]:
    """The gradients of x, w and b."""
    g_transposed = aligned(*g.shape[::-1])
    transpose(g_transposed, g, 0)
    return _product(g, w, False, _NO_BIAS), _product(g_transposed, x, False, _NO_BIAS), g.sum(0)


def _product(a: np.ndarray, b: np.ndarray, transposed: bool, bias: np.ndarray) -> np.ndarray:
    out = aligned(len(a), len(b) if transposed else b.shape[1])

    def run(panels: slice) -> None:
        room, start, stop = aligned(a.shape[1], WIDTH), panels.start * WIDTH, panels.stop * WIDTH
        for first in range(0, len(a), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            multiply_columns(out[rows], a[rows], b, transposed, bias, room, start, stop)

    in_parallel(run, -(-out.shape[1] // WIDTH), _FEWEST_PANELS)
    return out


@kernel
def multiply_columns(
    out: np.ndarray,
    a: np.ndarray,
    b: np.ndarray,
    transposed: bool,
    bias: np.ndarray,
    room: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Some columns of out (M, N) = a (M, K) @ b + bias, where b may be stored transposed.

    `bias` may be empty. `room` has WIDTH columns and at least K rows. All are contiguous.
    """
    panel = room[: a.shape[1]]
    for column in range(start, stop, WIDTH):
        after = min(column + WIDTH, out.shape[1])
        if transposed:
            transpose(panel, b, column)
        else:
            for k in range(len(panel)):
                for offset in range(0, WIDTH, LANES):
                    store(panel, (k, offset), load(b, (k, column + offset)))
        for row in range(0, len(a), TALL):
            if len(a) - row > SHORT:
                tile(TALL, out, a, panel, row, 0, column)
            else:
                tile(SHORT, out, a, panel, row, 0, column)
            if len(bias):
                for r in range(row, min(row + TALL, len(a))):
                    for c in range(column, after, LANES):
                        store(out, (r, c), load(out, (r, c)) + load(bias, (c,)))


@kernel
def transpose(target: np.ndarray, source: np.ndarray, first: int) -> None:
    """Fill `target` with `source[first:].T`. Past the end of `source`, its last row repeats."""
    for column in range(0, target.shape[1], LANES):
        for row in range(0, len(target), LANES):
            _transpose_square(target, source, first, row, column)


@intrinsic
def _transpose_square(_: Any, target: Any, source: Any, first: Any, row: Any, column: Any) -> Any:
    """LANES rows and columns of `transpose`, in registers. Python's loops here are unrolled."""

    def generate(context: Any, b: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        target, source = (
            context.make_array(kind)(context, b, value)
            for kind, value in zip(signature.args[:2], arguments[:2], strict=True)
        )
        first, row, column = arguments[2:]
        index, half = first.type, LANES // 2

        def move(array: Any, row: Any, column: Any, *value: Any) -> Any:
            width = b.extract_value(array.shape, 1)
            place = b.gep(array.data, [b.add(b.mul(row, width), column)])
            return access(b, place, b.sub(width, column), *value)

        last = b.sub(cgutils.unpack_tuple(b, source.shape)[0], index(1))
        wanted = (b.add(b.add(first, column), index(k)) for k in range(LANES))
        lines = [move(source, b.select(b.icmp_signed("<", r, last), r, last), row) for r in wanted]
        # Interleaving the upper lines with the lower ones, log2(LANES) times, transposes them.
        order = ir.VectorType(ir.IntType(32), LANES)
        zips = [order([at + k // 2 + k % 2 * LANES for k in range(LANES)]) for at in (0, half)]
        for _ in range(half.bit_length()):
            pairs = zip(lines[:half], lines[half:], strict=True)
            lines = [b.shuffle_vector(*pair, lanes) for pair in pairs for lanes in zips]
        for k, line in enumerate(lines):
            r = b.add(row, index(k))
            with b.if_then(b.icmp_signed("<", r, b.extract_value(target.shape, 0)), likely=True):
                move(target, r, column, line)

    return types.void(target, source, types.intp, types.intp, types.intp), generate
