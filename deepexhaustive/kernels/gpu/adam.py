"""Clip by the norm of all gradients, then take a step of Adam. The norm stays on the device."""

from collections.abc import Sequence

import cupy
import numpy as np

from deepexhaustive.kernels.gpu.launching import THREADS, address, launch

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
