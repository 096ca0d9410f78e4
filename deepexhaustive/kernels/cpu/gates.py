"""The LSTM cell and its derivative, for LANES units at a time."""

import numpy as np

from deepexhaustive.kernels.cpu.compiling import HALF, ONE, inlined
from deepexhaustive.kernels.cpu.lanes import Lanes, if_less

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
