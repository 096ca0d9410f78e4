"""The fast engine: Chainer nodes, with kernels for the CPU and the GPU.

The packages `cpu` and `gpu` offer the same functions. Index arrays come to both on the host.
"""

from importlib import import_module
from types import ModuleType

import numpy as np


def kernels_for(array: np.ndarray) -> ModuleType:
    device = "cpu" if isinstance(array, np.ndarray) else "gpu"
    return import_module(f"deepexhaustive.kernels.{device}")
