"""The fused engine's kernels for the CPU, compiled by Numba."""

from deepexhaustive.kernels.cpu.adam import clipped_adam
from deepexhaustive.kernels.cpu.hidden import hidden_scores, hidden_scores_backward
from deepexhaustive.kernels.cpu.loss import cross_entropy
from deepexhaustive.kernels.cpu.lstm import bilstm, bilstm_backward
from deepexhaustive.kernels.cpu.regions import region_scores, region_scores_backward
from deepexhaustive.kernels.cpu.rows import gather_rows, scatter_rows

__all__ = [
    "bilstm",
    "bilstm_backward",
    "clipped_adam",
    "cross_entropy",
    "gather_rows",
    "hidden_scores",
    "hidden_scores_backward",
    "region_scores",
    "region_scores_backward",
    "scatter_rows",
]
