"""The fused engine's kernels for the CPU, compiled by Numba."""

from deepexhaustive.model.fused.cpu.adam import clipped_adam
from deepexhaustive.model.fused.cpu.hidden import hidden_scores, hidden_scores_backward
from deepexhaustive.model.fused.cpu.loss import cross_entropy
from deepexhaustive.model.fused.cpu.lstm import bilstm, bilstm_backward
from deepexhaustive.model.fused.cpu.regions import region_scores, region_scores_backward
from deepexhaustive.model.fused.cpu.rows import gather_rows, scatter_rows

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
