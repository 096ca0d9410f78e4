"""A BiLSTM without padding: one launch for the recurrence, and cuBLAS for the other products."""

from typing import NamedTuple

import cupy
import numpy as np

from deepexhaustive.kernels.gpu.launching import launch, threads_for
from deepexhaustive.model.batches import Sequences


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
