"""Embedding look-ups. Row -1 reads as zeros and takes no gradient."""

import cupy
import numpy as np

from deepexhaustive.kernels.gpu.launching import launch, threads_for


def gather_rows(table: cupy.ndarray, rows: np.ndarray) -> cupy.ndarray:
    size = table.shape[1]
    gathered = cupy.empty((len(rows), size), np.float32)
    launch("rows.gather", (len(rows),), threads_for(size), table, rows, size, gathered)
    return gathered


def scatter_rows(g: cupy.ndarray, rows: np.ndarray, count: int) -> cupy.ndarray:
    """The (count, D) gradient of the table, from the (len(rows), D) gradient of its rows."""
    size = g.shape[1]
    g_table = cupy.zeros((count, size), np.float32)
    launch("rows.scatter", (len(rows),), threads_for(size), g, rows, size, g_table)
    return g_table
