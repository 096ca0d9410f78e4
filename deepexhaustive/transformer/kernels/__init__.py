"""The kernels of a transformer.

Each row of a result is summed in one order, whatever the other rows and the number of threads.
"""

from deepexhaustive.transformer.kernels.activations import gelu, gelu_backward
from deepexhaustive.transformer.kernels.attention import attend, attend_backward
from deepexhaustive.transformer.kernels.layer_norm import add_and_norm, norm_backward
from deepexhaustive.transformer.kernels.linear import linear, linear_backward

__all__ = [
    "add_and_norm",
    "attend",
    "attend_backward",
    "gelu",
    "gelu_backward",
    "linear",
    "linear_backward",
    "norm_backward",
]
