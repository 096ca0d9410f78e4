"""The CPU's kernels for a transformer's large matrix products, in float32 and in int16.

In float32, each panel of the right-hand side is made just before its use, and is still in the cache
then. That is a little faster than BLAS for a batch, and twice as fast for one sentence.

An x86 processor multiplies 16-bit integers up to twice as fast as floats. Each row of both matrices
is scaled to a Euclidean length of nearly 2 ** 15, and rounded. So every element fits 16 bits, and
by the Cauchy-Schwarz inequality every sum fits 32. The error is about that of float16.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen

from deepexhaustive.kernels.cpu.compiling import ONE, ZERO, aligned, kernel
from deepexhaustive.kernels.cpu.lanes import (
    FUSE,
    LANES,
    VECTOR,
    access,
    intrinsic,
    load,
    spread,
    store,
)
from deepexhaustive.kernels.cpu.product import SHORT, TALL, WIDTH, tile
from deepexhaustive.kernels.threads import in_parallel

FEWEST_ROWS = 128  # for a thread
_FEATURES = getattr(config, "CPU_FEATURES", None)  # set if Numba is told to target another CPU
HAS_FAST_INTEGERS = ("+avx512bw" if LANES == 16 else "+avx2") in (
    codegen.get_host_cpu_features() if _FEATURES is None else _FEATURES
)
_ROWS_AT_ONCE = 2048  # every panel reads them all, so they should stay in the last cache
_FEWEST_PANELS = 2  # for a thread
_NO_BIAS = np.empty(0, np.float32)
_LENGTH = np.float32(2**15 - 64)  # leaves room for the rounding of the length itself
_INTEGER_BLOCK = 2**17  # this many integers of the left-hand side stay in the second-level cache
_MULTIPLY_PAIRS = "llvm.x86.avx512.pmaddw.d.512" if LANES == 16 else "llvm.x86.avx2.pmadd.wd"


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


class IntegerMatrix(NamedTuple):
    """An (N, K) matrix of weights, rounded for `integer_linear`.

    Attributes:
        panels: (N / WIDTH, K / 2, WIDTH) pairs of int16, padded with zeros.
        steps: (N,) what an integer's unit is worth, in each row of the matrix.
    """

    panels: np.ndarray
    steps: np.ndarray


def integer_matrix(w: np.ndarray) -> IntegerMatrix:
    pairs, steps = _rounded(np.pad(w, ((0, -len(w) % WIDTH), (0, 0))))
    panels = aligned(len(pairs) // WIDTH, pairs.shape[1], WIDTH).view(np.int32)
    panels[...] = pairs.reshape(len(panels), WIDTH, -1).swapaxes(1, 2)
    return IntegerMatrix(panels, steps[: len(w)])


def integer_linear(x: np.ndarray, w: IntegerMatrix, b: np.ndarray) -> np.ndarray:
    """Nearly `linear`. It needs `HAS_FAST_INTEGERS`."""
    out, (pairs, steps) = aligned(len(x), len(b)), _rounded(x)

    def run(share: slice) -> None:
        _multiply_integers(out, pairs, steps, w.panels, w.steps, b, share.start, share.stop)

    in_parallel(run, len(w.panels), _FEWEST_PANELS)
    return out


def _rounded(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(M, K) floats as (M, K / 2) pairs of int16, and the (M,) worth of each row's unit."""
    pairs, steps = aligned(len(x), -(-x.shape[1] // 2)).view(np.int32), aligned(len(x))
    integers = pairs.view(np.int16)
    in_parallel(lambda rows: _round_rows(x[rows], integers[rows], steps[rows]), len(x), FEWEST_ROWS)
    return pairs, steps


@kernel
def _round_rows(x: np.ndarray, integers: np.ndarray, steps: np.ndarray) -> None:
    for row in range(len(x)):
        squares = ZERO
        for k in range(x.shape[1]):
            squares += x[row, k] * x[row, k]
        steps[row] = step = np.sqrt(squares) / _LENGTH
        scale = ONE / step if step > ZERO else ZERO
        integers[row, -1] = 0  # pads an odd width
        for k in range(x.shape[1]):
            integers[row, k] = np.int16(np.rint(scale * x[row, k]))


@kernel
def _multiply_integers(
    out: np.ndarray,
    pairs: np.ndarray,
    row_steps: np.ndarray,
    panels: np.ndarray,
    column_steps: np.ndarray,
    bias: np.ndarray,
    first_panel: int,
    after_panel: int,
) -> None:
    block = TALL * max(1, _INTEGER_BLOCK // (2 * TALL * pairs.shape[1]))
    for first in range(0, len(pairs), block):
        for panel in range(first_panel, after_panel):
            for row in range(first, min(first + block, len(pairs)), TALL):
                _integer_tile(out, pairs, row_steps, panels, column_steps, bias, row, panel)


@intrinsic
def _integer_tile(
    _: Any,
    out: Any,
    pairs: Any,
    row_steps: Any,
    panels: Any,
    column_steps: Any,
    bias: Any,
    row: Any,
    panel: Any,
) -> Any:
    """TALL rows and WIDTH columns of `integer_linear`. Python's loops here are unrolled."""
    sums_type, pairs_type = (
        ir.VectorType(ir.IntType(32), LANES),
        ir.VectorType(ir.IntType(16), 2 * LANES),
    )

    def generate(context: Any, b: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        out, pairs, row_steps, panels, column_steps, bias = (
            context.make_array(kind)(context, b, value)
            for kind, value in zip(signature.args[:6], arguments[:6], strict=True)
        )
        first_row, panel = arguments[6:]
        index, offsets = panel.type, range(0, WIDTH, LANES)
        (m, n), depth = cgutils.unpack_tuple(b, out.shape), b.extract_value(pairs.shape, 1)
        multiply_pairs = cgutils.get_or_insert_function(
            b.module, ir.FunctionType(sums_type, [pairs_type] * 2), _MULTIPLY_PAIRS
        )

        def at(array: Any, row: Any, stride: Any, column: Any) -> Any:
            return b.gep(array.data, [b.add(b.mul(row, stride), column)])

        # Rows past the last repeat it, and so store its values again.
        wanted = [b.add(first_row, index(r)) for r in range(TALL)]
        rows = [b.select(b.icmp_signed("<", r, m), r, b.sub(m, index(1))) for r in wanted]
        sums = [[cgutils.alloca_once_value(b, sums_type(None)) for _ in offsets] for _ in rows]
        with cgutils.for_range(b, depth) as loop:
            line = b.add(b.mul(panel, depth), loop.index)
            places = (at(panels, line, index(WIDTH), index(offset)) for offset in offsets)
            weights = [b.load(b.bitcast(p, pairs_type.as_pointer()), align=4) for p in places]
            for row, row_sums in zip(rows, sums, strict=True):
                pair = b.bitcast(spread(b, b.load(at(pairs, row, depth, loop.index))), pairs_type)
                for total, weight in zip(row_sums, weights, strict=True):
                    b.store(b.add(b.load(total), b.call(multiply_pairs, [pair, weight])), total)

        for number, offset in enumerate(offsets):
            column = b.add(b.mul(panel, index(WIDTH)), index(offset))
            room = b.sub(n, column)
            steps, added = (access(b, b.gep(a.data, [column]), room) for a in (column_steps, bias))
            for row, row_sums in zip(rows, sums, strict=True):
                worth = b.fmul(spread(b, b.load(b.gep(row_steps.data, [row]))), steps)
                value = b.fmul(b.sitofp(b.load(row_sums[number]), VECTOR), worth, flags=FUSE)
                access(b, at(out, row, n, column), room, b.fadd(value, added, flags=FUSE))

    arrays = (out, pairs, row_steps, panels, column_steps, bias)
    return types.void(*arrays, types.intp, types.intp), generate
