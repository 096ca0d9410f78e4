"""The tuned recipe's region classifier. Each token has a start, an inside and an end term."""

import cupy
import numpy as np

from deepexhaustive.kernels.gpu.output import OutputLayer


def hidden_scores(
    terms: cupy.ndarray, widths: cupy.ndarray, w: cupy.ndarray, offsets: np.ndarray, b: cupy.ndarray
) -> cupy.ndarray:
    """(R, C) scores, from terms (T, 3U), widths (L, U), w (C, U) and b (C,)."""
    return OutputLayer("hidden", (terms, widths, w.shape[1]), w, offsets).scores(b)


def hidden_scores_backward(
    terms: cupy.ndarray, widths: cupy.ndarray, w: cupy.ndarray, offsets: np.ndarray, g: cupy.ndarray
) -> tuple[cupy.ndarray, ...]:
    """The gradients of terms, widths, w and b."""
    g_terms, g_widths = cupy.zeros(terms.shape, np.float32), cupy.zeros(widths.shape, np.float32)
    layer = OutputLayer("hidden", (terms, widths, w.shape[1]), w, offsets)
    return layer.backward(g, g_terms, g_widths)
