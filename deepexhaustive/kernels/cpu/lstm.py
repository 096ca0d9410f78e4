"""A BiLSTM without padding, with a thread for each direction.

Tokens are packed by time step, longest sequence first, so that the sequences still running at a
step are the first rows of its block. Each distinct input is projected once, and each weight
gradient is one product over all steps. The cell is computed for LANES units at a time.
"""

from typing import NamedTuple

import numpy as np

from deepexhaustive.kernels.cpu.compiling import HALF, ONE, ZERO, aligned, inlined, kernel
from deepexhaustive.kernels.cpu.lanes import LANES, Lanes, if_less, load, prefetch, store
from deepexhaustive.kernels.cpu.product import multiply, to_panels
from deepexhaustive.kernels.threads import both
from deepexhaustive.model.batches import Sequences


class Direction(NamedTuple):
    """What the backward pass needs. Step t has the packed rows `steps[t]` to `steps[t + 1]`."""

    x: np.ndarray  # (V, D)
    w_input: np.ndarray  # (4H, D)
    w_state: np.ndarray  # (4H, H)
    steps: np.ndarray  # (longest + 1,)
    tokens: np.ndarray  # (T,) the token of each packed row
    items: np.ndarray  # (T,) its row of x
    gates: np.ndarray  # (T, 4H)
    cells: np.ndarray  # (T, H) the cell state before the step
    states: np.ndarray  # (T, H) the output before the step


def bilstm(
    x: np.ndarray,
    sequences: Sequences,
    w_input: np.ndarray,
    w_state: np.ndarray,
    bias: np.ndarray,
    remember: bool,
) -> tuple[np.ndarray, tuple[Direction, Direction]]:
    """(T, 2H) outputs, from x (V, D) and weights of (2, 4H, D), (2, 4H, H) and (2, 4H)."""
    units, total = w_state.shape[2], len(sequences.items)
    lengths = np.diff(sequences.offsets)
    order = np.argsort(-lengths, kind="stable")
    running = len(lengths) - np.cumsum(np.bincount(lengths))[:-1]
    steps = np.concatenate([[0], np.cumsum(running)])
    time = np.repeat(np.arange(len(running)), running)
    sequence = order[np.arange(total) - steps[time]]
    h = aligned(total, 2, units)

    def run(d: int) -> Direction:
        offsets = sequences.offsets
        tokens = offsets[sequence + 1] - 1 - time if d else offsets[sequence] + time
        rows = total if remember else len(lengths)
        room = (aligned(rows, size) for size in (4 * units, units, units))
        memory = Direction(x, w_input[d], w_state[d], steps, tokens, sequences.items[tokens], *room)
        projected = (x @ w_input[d].T).reshape(len(x), 4, units)
        _recur(memory, projected, bias[d].reshape(4, -1), to_panels(w_state[d].T), remember, h, d)
        return memory

    return h.reshape(total, -1), both(run)


def bilstm_backward(memory: tuple[Direction, Direction], gh: np.ndarray) -> tuple[object, ...]:
    """The gradients of x and, by direction, of the two matrices and the bias."""

    def run(d: int) -> tuple[np.ndarray, ...]:
        m = memory[d]
        g_projected = aligned(len(m.x), len(m.w_input), zeroed=True)
        _recur_backward(m, gh.reshape(len(gh), 2, -1), d, to_panels(m.w_state), g_projected)
        later = slice(m.steps[1], None)  # the first step has no state
        gw_state = m.gates[later].T @ m.states[later]
        return g_projected @ m.w_input, g_projected.T @ m.x, gw_state, g_projected.sum(axis=0)

    (gx, gx_backward), gw_input, gw_state, g_bias = zip(*both(run), strict=True)
    gx += gx_backward
    return gx, gw_input, gw_state, np.stack(g_bias)


@kernel
def _recur(
    m: Direction,
    projected: np.ndarray,
    bias: np.ndarray,
    panels: np.ndarray,
    remember: bool,
    h: np.ndarray,
    d: int,
) -> None:
    """Fill `h[:, d]`. Unless it must remember, every step reuses the first rows of `m`."""
    steps, tokens, items, flat_gates, cells, states = m[3:]
    units = h.shape[2]
    gates = flat_gates.reshape(len(flat_gates), 4, units)
    cells[: steps[1]] = ZERO
    for t in range(len(steps) - 1):
        first, after = steps[t], steps[t + 1]
        continuing = steps[t + 2] - after if t + 2 < len(steps) else 0
        now, following = (first, after) if remember else (0, 0)
        if t:
            block = slice(now, now + after - first)
            multiply(flat_gates[block], states[block], panels)
        for s in range(after - first):
            row, item, token = now + s, items[first + s], tokens[first + s]
            soon = min(first + s + 1, len(items) - 1)
            next_item, next_token = items[soon], tokens[soon]
            for k in range(0, units, LANES):
                for gate in range(4):
                    prefetch(projected, (next_item, gate, k))
                prefetch(h, (next_token, d, k))
                prefetch(cells, (following + s + 1, k))
                prefetch(states, (following + s + 1, k))
                i = load(projected, (item, 0, k)) + load(bias, (0, k))
                f = load(projected, (item, 1, k)) + load(bias, (1, k))
                a = load(projected, (item, 2, k)) + load(bias, (2, k))
                o = load(projected, (item, 3, k)) + load(bias, (3, k))
                if t:
                    i, f = i + load(gates, (row, 0, k)), f + load(gates, (row, 1, k))
                    a, o = a + load(gates, (row, 2, k)), o + load(gates, (row, 3, k))
                i, f, a, o, c, output = cell(i, f, a, o, load(cells, (row, k)))
                store(h, (token, d, k), output)
                if remember:
                    for gate, value in enumerate((i, f, a, o)):
                        store(gates, (row, gate, k), value)
                if s < continuing:
                    store(cells, (following + s, k), c)
                    store(states, (following + s, k), output)


@kernel
def _recur_backward(
    m: Direction, gh: np.ndarray, d: int, panels: np.ndarray, flat_g_projected: np.ndarray
) -> None:
    """Replace `m.gates` by their gradients, and add these to the rows of `flat_g_projected`."""
    steps, tokens, items, flat_gates, cells, _ = m[3:]
    units = gh.shape[2]
    gates = flat_gates.reshape(len(flat_gates), 4, units)
    g_projected = flat_g_projected.reshape(len(flat_g_projected), 4, units)
    g_states = np.zeros((steps[1], units), np.float32)
    g_cells = np.zeros((steps[1], units), np.float32)
    for t in range(len(steps) - 2, -1, -1):
        first, after = steps[t], steps[t + 1]
        for row in range(first, after):
            s, item, token = row - first, items[row], tokens[row]
            soon = min(row + 1, len(items) - 1)
            next_item, next_token = items[soon], tokens[soon]
            for k in range(0, units, LANES):
                for gate in range(4):
                    prefetch(g_projected, (next_item, gate, k))
                    prefetch(gates, (soon, gate, k))
                prefetch(gh, (next_token, d, k))
                prefetch(cells, (soon, k))
                i, f = load(gates, (row, 0, k)), load(gates, (row, 1, k))
                a, o = load(gates, (row, 2, k)), load(gates, (row, 3, k))
                g_output = load(gh, (token, d, k)) + load(g_states, (s, k))
                c_before, gc = load(cells, (row, k)), load(g_cells, (s, k))
                i, f, a, o, gc = cell_backward(i, f, a, o, c_before, gc, g_output)
                store(g_cells, (s, k), gc)
                for gate, g in enumerate((i, f, a, o)):
                    store(gates, (row, gate, k), g)
                    store(g_projected, (item, gate, k), load(g_projected, (item, gate, k)) + g)
        if t:
            multiply(g_states[: after - first], flat_gates[first:after], panels)


# A minimax fit of tanh on [-8, 8], good to float32's rounding. It needs no exponential.
_EDGE = np.float32(8)
_P1, _P2, _P3, _P4 = map(np.float32, (0.134437325, 3.57068557e-3, 2.18794871e-5, 1.52088555e-8))
_Q1, _Q2, _Q3, _Q4 = map(np.float32, (0.467770603, 2.61609796e-2, 3.40979386e-4, 8.51375157e-7))


@inlined
def tanh(x: Lanes) -> Lanes:
    x = if_less(_EDGE, x, _EDGE, if_less(x, -_EDGE, -_EDGE, x))
    s = x * x
    numerator = ONE + s * (_P1 + s * (_P2 + s * (_P3 + s * _P4)))
    return x * numerator / (ONE + s * (_Q1 + s * (_Q2 + s * (_Q3 + s * _Q4))))


@inlined
def sigmoid(x: Lanes) -> Lanes:
    return HALF + HALF * tanh(HALF * x)


@inlined
def cell(i: Lanes, f: Lanes, a: Lanes, o: Lanes, c_before: Lanes) -> tuple[Lanes, ...]:
    """From the gates' inputs to the gates, the cell state and the output."""
    i, f, a, o = sigmoid(i), sigmoid(f), tanh(a), sigmoid(o)
    c = f * c_before + i * a
    return i, f, a, o, c, o * tanh(c)


@inlined
def cell_backward(
    i: Lanes, f: Lanes, a: Lanes, o: Lanes, c_before: Lanes, gc: Lanes, gh: Lanes
) -> tuple[Lanes, ...]:
    """From the gates to the gradients of their inputs, and that of the cell state before."""
    squashed = tanh(f * c_before + i * a)
    gc += gh * o * (ONE - squashed * squashed)
    gi, gf = gc * a * i * (ONE - i), gc * c_before * f * (ONE - f)
    return gi, gf, gc * i * (ONE - a * a), gh * squashed * o * (ONE - o), gc * f
