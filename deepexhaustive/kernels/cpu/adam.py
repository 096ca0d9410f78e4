"""Clip by the norm of all gradients, then take a step of Adam."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from deepexhaustive.kernels.cpu.compiling import ZERO, kernel
from deepexhaustive.kernels.threads import both

# A rare word's moments decay until it is seen again. They are cut off before they turn denormal.
_TINY = np.float32(1e-30)


def clipped_adam(
    tensors: Sequence[tuple[np.ndarray, ...]],
    threshold: float,
    rates: Sequence[float],
    beta1: float,
    beta2: float,
    eps: float,
) -> None:
    """Update each (weights, gradient, m, v) in place, at its rate after bias correction."""
    shares = list(zip(*_halves(tensors), strict=True))
    norm = math.sqrt(sum(both(lambda k: sum(float(g @ g) for _, g, _, _ in shares[k]))))
    clip = threshold / norm if norm > threshold else 1.0
    constants = tuple(map(np.float32, (clip, 1 - beta1, 1 - beta2, eps)))

    def update(half: int) -> None:
        for share, rate in zip(shares[half], rates, strict=True):
            _update(*share, np.float32(rate), constants)

    both(update)


def _halves(tensors: Sequence[tuple[np.ndarray, ...]]) -> Iterator[tuple[list[np.ndarray], ...]]:
    for arrays in tensors:
        flat, middle = [array.reshape(-1) for array in arrays], arrays[0].size // 2
        yield [array[:middle] for array in flat], [array[middle:] for array in flat]


@kernel
def _update(
    w: np.ndarray,
    g: np.ndarray,
    m: np.ndarray,
    v: np.ndarray,
    rate: np.float32,
    constants: tuple[np.float32, ...],
) -> None:
    clip, m_rate, v_rate, eps = constants
    for k in range(len(w)):
        slope = clip * g[k]
        mean = m[k] + m_rate * (slope - m[k])
        square = v[k] + v_rate * (slope * slope - v[k])
        m[k] = ZERO if abs(mean) < _TINY else mean
        v[k] = ZERO if square < _TINY else square
        w[k] -= rate * mean / (np.sqrt(square) + eps)
