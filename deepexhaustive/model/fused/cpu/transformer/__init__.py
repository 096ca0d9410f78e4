"""The kernels of a transformer.

Each row of a result is summed in one order, whatever the other rows and the number of threads.
"""

from deepexhaustive.model.fused.cpu.transformer.activations import gelu, gelu_backward
from deepexhaustive.model.fused.cpu.transformer.attention import attend, attend_backward
from deepexhaustive.model.fused.cpu.transformer.layer_norm import add_and_norm, norm_backward
from deepexhaustive.model.fused.cpu.transformer.linear import linear, linear_backward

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
