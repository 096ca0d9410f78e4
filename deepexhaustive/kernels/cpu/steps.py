"""The other parts of a training step: embedding look-ups, the loss, and Adam with clipping."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from deepexhaustive.kernels.cpu.compiling import ZERO, kernel
from deepexhaustive.kernels.threads import both


def gather_rows(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The (len(rows), D) rows of a table. Row -1 reads as zeros and takes no gradient."""
    gathered = table.take(rows, axis=0)
    gathered[rows < 0] = 0
    return gathered


def scatter_rows(g: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """The (count, D) gradient of the table, from the (len(rows), D) gradient of its rows."""
    g_table = np.zeros((count, g.shape[1]), np.float32)
    _add_rows(g, rows, g_table)
    return g_table


@kernel
def _add_rows(g: np.ndarray, rows: np.ndarray, g_table: np.ndarray) -> None:
    for n, row in enumerate(rows):
        if row >= 0:
            for k in range(g.shape[1]):
                g_table[row, k] += g[n, k]


# Smaller probabilities would lead to denormal gradients, which some processors take very slowly.
_LOWEST_LOG = np.float32(-40)


def cross_entropy(
    scores: np.ndarray, targets: np.ndarray, scale: float
) -> tuple[np.ndarray, np.ndarray]:
    """The scaled sum over (R, C) scores and target probabilities, and its (R, C) gradient."""
    shifted = np.empty_like(scores)
    agreement = _shift(scores, targets, shifted)
    slope = np.exp(shifted, out=shifted)
    totals = _normalise(slope, targets, np.float32(scale))
    loss = np.log(totals).sum(dtype=np.float64) - agreement
    return np.asarray(scale * loss, np.float32), slope


@kernel
def _shift(scores: np.ndarray, targets: np.ndarray, shifted: np.ndarray) -> float:
    """Subtract each row's maximum, and return the sum of the results weighted by the targets."""
    agreement = 0.0
    for r in range(len(scores)):
        top, row_sum = scores[r, 0], ZERO
        for c in range(scores.shape[1]):
            top = scores[r, c] if scores[r, c] > top else top
        for c in range(scores.shape[1]):
            value = scores[r, c] - top
            row_sum += targets[r, c] * value
            shifted[r, c] = _LOWEST_LOG if value < _LOWEST_LOG else value
        agreement += float(row_sum)
    return agreement


@kernel
def _normalise(powers: np.ndarray, targets: np.ndarray, scale: np.float32) -> np.ndarray:
    """Turn the powers into scale × (probabilities - targets), and return each row's total."""
    totals = np.empty(len(powers), np.float32)
    for r in range(len(powers)):
        total = ZERO
        for c in range(powers.shape[1]):
            total += powers[r, c]
        totals[r], share = total, scale / total
        for c in range(powers.shape[1]):
            powers[r, c] = share * powers[r, c] - scale * targets[r, c]
    return totals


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
