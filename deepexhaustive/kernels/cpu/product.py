"""Matrix products with few rows and a fixed right-hand side, as at each step of an LSTM.

BLAS rearranges the right-hand side on every call, which at these sizes takes as long as the
arithmetic. Here it is cut into panels once, and each tile of the result is summed in registers.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from deepexhaustive.kernels.cpu.compiling import CACHE_LINE, aligned, kernel
from deepexhaustive.kernels.cpu.lanes import (
    FUSE,
    LANES,
    VECTOR,
    access,
    intrinsic,
    request,
    spread,
)

# A tile's sums fill most of the vector registers, and leave a few for the operands.
WIDTH = 2 * LANES
TALL, SHORT = 8 if LANES == 16 else 6, 4
LINES_AHEAD = 24  # of a panel; between two steps, the gates push the panels out of the cache


def to_panels(matrix: np.ndarray) -> np.ndarray:
    """A (K, N) matrix as (N / WIDTH, K, WIDTH), padded with zeros."""
    panels = aligned(-(-matrix.shape[1] // WIDTH), len(matrix), WIDTH, zeroed=True)
    _fill_panels(matrix, panels)
    return panels


@kernel
def _fill_panels(matrix: np.ndarray, panels: np.ndarray) -> None:
    for number in range(len(panels)):
        for k in range(len(matrix)):
            for column in range(min(WIDTH, matrix.shape[1] - number * WIDTH)):
                panels[number, k, column] = matrix[k, number * WIDTH + column]


@kernel
def multiply(out: np.ndarray, a: np.ndarray, panels: np.ndarray) -> None:
    """out (M, N) = a (M, K) @ the matrix that `panels` was made from. All are contiguous."""
    for panel in range(len(panels)):
        row = 0
        while len(a) - row > SHORT:
            tile(TALL, out, a, panels, row, panel, panel * WIDTH)
            row += TALL
        if row < len(a):
            tile(SHORT, out, a, panels, row, panel, panel * WIDTH)


@intrinsic(prefer_literal=True)
def tile(
    _: Any, height: Any, out: Any, a: Any, panels: Any, row: Any, panel: Any, column: Any
) -> Any:
    """`height` rows and WIDTH columns of a product. Python's loops here are unrolled."""

    def generate(context: Any, b: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        out, a, panels = (
            context.make_array(kind)(context, b, value)
            for kind, value in zip(signature.args[1:4], arguments[1:4], strict=True)
        )
        first_row, panel, first_column = arguments[4:]
        index, columns = panel.type, range(0, WIDTH, LANES)
        (m, n), depth = cgutils.unpack_tuple(b, out.shape), b.extract_value(a.shape, 1)

        def at(array: Any, row: Any, stride: Any, column: Any) -> Any:
            return b.gep(array.data, [b.add(b.mul(row, stride), column)])

        # Rows past the last repeat it, and are not stored.
        wanted = [b.add(first_row, index(r)) for r in range(height.literal_value)]
        rows = [b.select(b.icmp_signed("<", r, m), r, b.sub(m, index(1))) for r in wanted]
        sums = [[cgutils.alloca_once_value(b, VECTOR(None)) for _ in columns] for _ in rows]
        for row in rows:
            for offset in columns:
                request(b, at(out, row, n, b.add(first_column, index(offset))))
        with cgutils.for_range(b, depth) as loop:
            line = b.add(b.mul(panel, depth), loop.index)
            for offset in range(0, WIDTH, CACHE_LINE // 4):
                request(b, at(panels, line, index(WIDTH), index(LINES_AHEAD * WIDTH + offset)))
            places = (at(panels, line, index(WIDTH), index(column)) for column in columns)
            weights = [b.load(b.bitcast(place, VECTOR.as_pointer()), align=4) for place in places]
            for row, row_sums in zip(rows, sums, strict=True):
                value = spread(b, b.load(at(a, row, depth, loop.index)))
                for total, weight in zip(row_sums, weights, strict=True):
                    term = b.fmul(value, weight, flags=FUSE)
                    b.store(b.fadd(b.load(total), term, flags=FUSE), total)

        for row, row_sums in zip(wanted, sums, strict=True):
            with b.if_then(b.icmp_signed("<", row, m)):
                for total, offset in zip(row_sums, columns, strict=True):
                    column = b.add(first_column, index(offset))
                    access(b, at(out, row, n, column), b.sub(n, column), b.load(total))

    return types.void(height, out, a, panels, types.intp, types.intp, types.intp), generate
