"""The paper's region classifier."""

import cupy
import numpy as np

from deepexhaustive.kernels.gpu.output import OutputLayer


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
