"""The fused engine's kernels for a GPU: CUDA source in `.cu` files, compiled by CuPy."""

from deepexhaustive.kernels.gpu.adam import clipped_adam
from deepexhaustive.kernels.gpu.hidden import hidden_scores, hidden_scores_backward
from deepexhaustive.kernels.gpu.loss import cross_entropy
from deepexhaustive.kernels.gpu.lstm import bilstm, bilstm_backward
from deepexhaustive.kernels.gpu.regions import region_scores, region_scores_backward
from deepexhaustive.kernels.gpu.rows import gather_rows, scatter_rows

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
