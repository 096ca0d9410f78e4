"""Softmax cross-entropy and its gradient."""

import numpy as np

from deepexhaustive.kernels.cpu.compiling import ZERO, kernel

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
