"""Softmax cross-entropy and its gradient."""

import cupy
import numpy as np

from deepexhaustive.kernels.gpu.launching import THREADS, launch


def cross_entropy(
    scores: cupy.ndarray, targets: cupy.ndarray, scale: float
) -> tuple[cupy.ndarray, cupy.ndarray]:
    """The scaled sum over (R, C) scores and target probabilities, and its (R, C) gradient."""
    regions, labels = scores.shape
    losses, slopes = cupy.empty(regions, np.float32), cupy.empty(scores.shape, np.float32)
    arguments = (scores, targets, regions, labels, float(scale), losses, slopes)
    launch("loss.cross_entropy", (-(-regions // THREADS),), THREADS, *arguments)
    return losses.sum(), slopes
