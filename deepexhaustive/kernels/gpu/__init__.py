"""The fused engine's kernels for a GPU: CUDA source in `.cu` files, compiled by CuPy.

A BiLSTM needs no padding: its recurrence is one launch, and cuBLAS does the other products. In a
look-up, row -1 reads as zeros and takes no gradient. The norm for clipping stays on the device.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import cupy
import numpy as np

from deepexhaustive.model.batches import Sequences

FOLDER = Path(__file__).parent
WARP = 32
THREADS = 256
MOST_THREADS = 1024


def launch(kernel: str, blocks: tuple[int, ...], threads: int, *arguments: object) -> None:
    """Queue "file.function" on the current device, without waiting for it.

    Integers and truth values arrive as `int`, and other numbers as `float`. NumPy arrays are sent.
    """
    _compiled(kernel)(blocks, (threads,), tuple(map(_passed, arguments)))


def threads_for(width: int) -> int:
    """Whole warps, with a thread for each of `width` values if a block can have that many."""
    return min(MOST_THREADS, -(-width // WARP) * WARP)


def address(array: cupy.ndarray) -> int:
    """Where an array starts, which is all that a kernel learns of it."""
    if not array.flags.c_contiguous:
        raise ValueError("a CUDA kernel needs contiguous arrays")
    return array.data.ptr


@cache
def _compiled(kernel: str) -> cupy.RawKernel:
    file, function = kernel.split(".")
    # Pasted in, because CuPy's cache on disk would miss a change to an included file.
    parts = (FOLDER / name for name in ("common.cuh", f"{file}.cu"))
    return cupy.RawKernel("".join(part.read_text("ascii") for part in parts), function)


def _passed(argument: object) -> object:
    if isinstance(argument, int):
        return np.int32(argument)
    if isinstance(argument, float):
        return np.float32(argument)
    array = cupy.asarray(argument)
    address(array)
    return array


def gather_rows(table: cupy.ndarray, rows: np.ndarray) -> cupy.ndarray:
    size = table.shape[1]
    gathered = cupy.empty((len(rows), size), np.float32)
    launch("rows.gather", (len(rows),), threads_for(size), table, rows, size, gathered)
    return gathered


def scatter_rows(g: cupy.ndarray, rows: np.ndarray, count: int) -> cupy.ndarray:
    """The (count, D) gradient of the table, from the (len(rows), D) gradient of its rows."""
    size = g.shape[1]
    g_table = cupy.zeros((count, size), np.float32)
    launch("rows.scatter", (len(rows),), threads_for(size), g, rows, size, g_table)
    return g_table


class Memory(NamedTuple):
    """What the backward pass needs, all on the device."""

    x: cupy.ndarray  # (V, D)
    w_input: cupy.ndarray  # (8H, D)
    w_state: cupy.ndarray  # (2, 4H, H)
    items: cupy.ndarray  # (T,)
    offsets: cupy.ndarray  # (N + 1,)
    gates: cupy.ndarray  # (2, T, 4H)
    cells: cupy.ndarray  # (2, T, H) the cell state before the step
    states: cupy.ndarray  # (2, T, H) the output before the step


def bilstm(
    x: cupy.ndarray,
    sequences: Sequences,
    w_input: cupy.ndarray,
    w_state: cupy.ndarray,
    bias: cupy.ndarray,
    remember: bool,
) -> tuple[cupy.ndarray, Memory | None]:
    """(T, 2H) outputs, from x (V, D) and weights of (2, 4H, D), (2, 4H, H) and (2, 4H)."""
    units, tokens = w_state.shape[2], len(sequences.items)
    m = Memory(
        x,
        w_input.reshape(8 * units, -1),
        w_state,
        cupy.asarray(sequences.items),
        cupy.asarray(sequences.offsets),
        gates=cupy.empty((2, tokens, 4 * units), np.float32),
        cells=cupy.zeros((2, tokens, units), np.float32),
        states=cupy.zeros((2, tokens, units), np.float32),
    )
    h = cupy.empty((tokens, 2 * units), np.float32)
    projected, transposed = x.dot(m.w_input.T), w_state.transpose(0, 2, 1).copy()
    _walk("lstm.recur", m, m.states, projected, bias, transposed, h)
    return h, m if remember else None


def bilstm_backward(memory: Memory, gh: cupy.ndarray) -> tuple[object, ...]:
    """The gradients of x and, by direction, of the two matrices and the bias."""
    m, units = memory, memory.w_state.shape[2]
    carried = cupy.zeros((len(m.offsets) - 1, 2, 5, units), np.float32)
    g_projected = cupy.zeros((len(m.x), 8 * units), np.float32)
    _walk("lstm.recur_backward", m, m.w_state, gh, carried, g_projected)
    return (
        g_projected.dot(m.w_input),
        g_projected.T.dot(m.x).reshape(2, 4 * units, -1),
        tuple(m.gates[d].T.dot(m.states[d]) for d in (0, 1)),
        g_projected.sum(axis=0).reshape(2, 4 * units),
    )


def _walk(kernel: str, m: Memory, *arrays: cupy.ndarray) -> None:
    units = m.w_state.shape[2]
    blocks, threads = (len(m.offsets) - 1, 2), threads_for(4 * units)
    launch(kernel, blocks, threads, m.items, m.offsets, units, m.gates, m.cells, *arrays)


SLAB_REGIONS = 1 << 16


class OutputLayer(NamedTuple):
    """The output layer, which both heads share.

    The kernel `represent` of `file` writes each region's vector, after ReLU, and cuBLAS scores the
    vectors. They are made a slab at a time, and again for the backward pass, which bounds their
    memory. The kernels take a slab's offsets, first token and vectors, and then `inputs`.
    """

    file: str
    inputs: tuple[object, ...]
    w: cupy.ndarray  # (C, width)
    offsets: np.ndarray  # (T + 1,)

    def scores(self, b: cupy.ndarray) -> cupy.ndarray:
        """(R, C)."""
        scores = cupy.empty((int(self.offsets[-1]), len(b)), np.float32)
        for regions, vectors, _, _ in self._slabs():
            cupy.add(vectors.dot(self.w.T), b, out=scores[regions])
        return scores

    def backward(self, g: cupy.ndarray, *g_inputs: cupy.ndarray) -> tuple[cupy.ndarray, ...]:
        """Add to `g_inputs`, and return them with the gradients of w and b."""
        gw = cupy.zeros(self.w.shape, np.float32)
        for regions, vectors, blocks, arguments in self._slabs():
            gw += g[regions].T.dot(vectors)
            gradients = (g[regions].dot(self.w), *g_inputs)
            launch(f"{self.file}.represent_backward", blocks, THREADS, *arguments, *gradients)
        return *g_inputs, gw, g.sum(axis=0)

    def _slabs(self) -> Iterator[tuple[slice, cupy.ndarray, tuple[int], tuple[object, ...]]]:
        """Each slab's regions and vectors, and the blocks and arguments that made them."""
        tokens = len(self.offsets) - 1
        step = SLAB_REGIONS // int(np.diff(self.offsets).max())
        for first, after in pairwise([*range(0, tokens, step), tokens]):
            offsets = self.offsets[first : after + 1]
            start, end = int(offsets[0]), int(offsets[-1])
            vectors = cupy.empty((end - start, self.w.shape[1]), np.float32)
            arguments = (cupy.asarray(offsets - offsets[0]), first, vectors, *self.inputs)
            launch(f"{self.file}.represent", (after - first,), THREADS, *arguments)
            yield slice(start, end), vectors, (after - first,), arguments


def region_scores(
    h: cupy.ndarray,
    w: cupy.ndarray,
    offsets: np.ndarray,
    boundary: bool,
    inside: bool,
    b: cupy.ndarray,
) -> cupy.ndarray:
    """(R, C) scores, from h (T, F), w (C, F × terms) and b (C,)."""
    return OutputLayer("regions", (h, h.shape[1], boundary, inside), w, offsets).scores(b)


def region_scores_backward(
    h: cupy.ndarray,
    w: cupy.ndarray,
    offsets: np.ndarray,
    boundary: bool,
    inside: bool,
    g: cupy.ndarray,
) -> tuple[cupy.ndarray, ...]:
    """The gradients of h, w and b."""
    layer = OutputLayer("regions", (h, h.shape[1], boundary, inside), w, offsets)
    return layer.backward(g, cupy.zeros(h.shape, np.float32))


def hidden_scores(
    terms: cupy.ndarray, widths: cupy.ndarray, w: cupy.ndarray, offsets: np.ndarray, b: cupy.ndarray
) -> cupy.ndarray:
    """(R, C) scores, from terms (T, 3U), widths (L, U), w (C, U) and b (C,)."""
    return OutputLayer("hidden", (terms, widths, w.shape[1]), w, offsets).scores(b)


def hidden_scores_backward(
    terms: cupy.ndarray, widths: cupy.ndarray, w: cupy.ndarray, offsets: np.ndarray, g: cupy.ndarray
) -> tuple[cupy.ndarray, ...]:
    """The gradients of terms, widths, w and b."""
    g_terms, g_widths = cupy.zeros(terms.shape, np.float32), cupy.zeros(widths.shape, np.float32)
    layer = OutputLayer("hidden", (terms, widths, w.shape[1]), w, offsets)
    return layer.backward(g, g_terms, g_widths)


def cross_entropy(
    scores: cupy.ndarray, targets: cupy.ndarray, scale: float
) -> tuple[cupy.ndarray, cupy.ndarray]:
    """The scaled sum over (R, C) scores and target probabilities, and its (R, C) gradient."""
    regions, labels = scores.shape
    losses, slopes = cupy.empty(regions, np.float32), cupy.empty(scores.shape, np.float32)
    arguments = (scores, targets, regions, labels, float(scale), losses, slopes)
    launch("loss.cross_entropy", (-(-regions // THREADS),), THREADS, *arguments)
    return losses.sum(), slopes


MOST_BLOCKS = 256  # for one tensor


def clipped_adam(
    tensors: Sequence[tuple[cupy.ndarray, ...]],
    threshold: float,
    rates: Sequence[float],
    beta1: float,
    beta2: float,
    eps: float,
) -> None:
    """Update each (weights, gradient, m, v) in place, at its rate after bias correction."""
    rate_bits = np.array(rates, np.float64).view(np.uint64).tolist()
    rows = [  # each a `Tensor`
        (*map(address, arrays), rate, arrays[0].size)
        for arrays, rate in zip(tensors, rate_bits, strict=True)
    ]
    largest = max(row[-1] for row in rows)
    blocks = (min(MOST_BLOCKS, -(-largest // THREADS)), len(rows))
    constants = map(float, (threshold, 1 - beta1, 1 - beta2, eps))
    with tensors[0][0].device:  # Chainer selects the device for nodes, but not for optimisers
        table, squared_norm = cupy.asarray(np.array(rows, np.uint64)), cupy.zeros(1, np.float32)
        launch("adam.add_squares", blocks, THREADS, table, squared_norm)
        launch("adam.update", blocks, THREADS, table, squared_norm, *constants)
