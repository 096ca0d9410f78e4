"""A residual connection and layer normalisation, in one pass over the rows."""

import numpy as np

from deepexhaustive.kernels.cpu.compiling import ONE, ZERO, kernel
from deepexhaustive.kernels.cpu.memory import aligned
from deepexhaustive.kernels.threads import in_parallel
from deepexhaustive.transformer.kernels.activations import FEWEST_ROWS


def add_and_norm(
    x: np.ndarray, residual: np.ndarray, gamma: np.ndarray, beta: np.ndarray, epsilon: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The (P, width) output, the same before gamma and beta, and each row's 1 / deviation."""
    y, normal, scales = aligned(*x.shape), aligned(*x.shape), aligned(len(x))

    def run(rows: slice) -> None:
        results = y[rows], normal[rows], scales[rows]
        _forward(x[rows], residual[rows], gamma, beta, np.float32(epsilon), *results)

    in_parallel(run, len(x), FEWEST_ROWS)
    return y, normal, scales


def norm_backward(
    normal: np.ndarray, scales: np.ndarray, gamma: np.ndarray, g: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The gradients of the sum that was normalised, of gamma and of beta."""
    gradients = aligned(*g.shape), np.zeros_like(gamma), np.zeros_like(gamma)
    _backward(normal, scales, gamma, g, *gradients)
    return gradients


@kernel
def _forward(
    x: np.ndarray,
    residual: np.ndarray,
    gamma: np.ndarray,
    beta: np.ndarray,
    epsilon: np.float32,
    y: np.ndarray,
    normal: np.ndarray,
    scales: np.ndarray,
) -> None:
    width = x.shape[1]
    share = ONE / np.float32(width)
    for row in range(len(x)):
        total, squares = ZERO, ZERO
        for k in range(width):
            total += x[row, k] + residual[row, k]
        mean = share * total
        for k in range(width):
            centred = x[row, k] + residual[row, k] - mean
            squares += centred * centred
        scales[row] = scale = ONE / np.sqrt(share * squares + epsilon)
        for k in range(width):
            normal[row, k] = scale * (x[row, k] + residual[row, k] - mean)
        for k in range(width):
            y[row, k] = gamma[k] * normal[row, k] + beta[k]


@kernel
def _backward(
    normal: np.ndarray,
    scales: np.ndarray,
    gamma: np.ndarray,
    g: np.ndarray,
    gx: np.ndarray,
    g_gamma: np.ndarray,
    g_beta: np.ndarray,
) -> None:
    width = g.shape[1]
    share = ONE / np.float32(width)
    for row in range(len(g)):
        total, along, scale = ZERO, ZERO, scales[row]
        for k in range(width):
            total += gamma[k] * g[row, k]
            along += gamma[k] * g[row, k] * normal[row, k]
        for k in range(width):
            gx[row, k] = scale * (gamma[k] * g[row, k] - share * (total + along * normal[row, k]))
        for k in range(width):
            g_gamma[k] += g[row, k] * normal[row, k]
            g_beta[k] += g[row, k]
