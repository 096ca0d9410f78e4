"""The output layer, shared by both kinds of region kernel.

A file's kernel `represent` writes each region's vector, after ReLU, and cuBLAS scores the vectors.
They are made a slab at a time and made again for the backward pass, so their memory is bounded.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import cupy
import numpy as np

from deepexhaustive.kernels.gpu.launching import THREADS, launch

SLAB_REGIONS = 1 << 16


class OutputLayer(NamedTuple):
    """Both kernels of `file` take a slab's offsets, first token and vectors, and then `inputs`."""

    file: str
    inputs: tuple[object, ...]
    w: cupy.ndarray  # (C, width)
    offsets: np.ndarray  # (T + 1,)

    def scores(self, b: cupy.ndarray) -> cupy.ndarray:
        """(R, C)."""
        scores = cupy.empty((int(self.offsets[-1]), len(b)), np.float32)
        for regions, vectors, _, _ in self._slabs():
            cupy.add(vectors.dot(self.w.T), b, out=scores[regions])
        return scores

    def backward(self, g: cupy.ndarray, *g_inputs: cupy.ndarray) -> tuple[cupy.ndarray, ...]:
        """Add to `g_inputs`, and return them with the gradients of w and b."""
        gw = cupy.zeros(self.w.shape, np.float32)
        for regions, vectors, blocks, arguments in self._slabs():
            gw += g[regions].T.dot(vectors)
            gradients = (g[regions].dot(self.w), *g_inputs)
            launch(f"{self.file}.represent_backward", blocks, THREADS, *arguments, *gradients)
        return *g_inputs, gw, g.sum(axis=0)

    def _slabs(self) -> Iterator[tuple[slice, cupy.ndarray, tuple[int], tuple[object, ...]]]:
        """Each slab's regions and vectors, and the blocks and arguments that made them."""
        tokens = len(self.offsets) - 1
        step = SLAB_REGIONS // int(np.diff(self.offsets).max())
        for first, after in pairwise([*range(0, tokens, step), tokens]):
            offsets = self.offsets[first : after + 1]
            start, end = int(offsets[0]), int(offsets[-1])
            vectors = cupy.empty((end - start, self.w.shape[1]), np.float32)
            arguments = (cupy.asarray(offsets - offsets[0]), first, vectors, *self.inputs)
            launch(f"{self.file}.represent", (after - first,), THREADS, *arguments)
            yield slice(start, end), vectors, (after - first,), arguments
