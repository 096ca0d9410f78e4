"""The fused engine's kernels for the CPU, compiled by Numba."""

from deepexhaustive.kernels.cpu.heads import (
    hidden_scores,
    hidden_scores_backward,
    region_scores,
    region_scores_backward,
)
from deepexhaustive.kernels.cpu.lstm import bilstm, bilstm_backward
from deepexhaustive.kernels.cpu.steps import clipped_adam, cross_entropy, gather_rows, scatter_rows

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
