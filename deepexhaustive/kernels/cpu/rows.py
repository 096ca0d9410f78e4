"""Embedding look-ups. Row -1 reads as zeros and takes no gradient."""

import numpy as np

from deepexhaustive.kernels.cpu.compiling import kernel


def gather_rows(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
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
