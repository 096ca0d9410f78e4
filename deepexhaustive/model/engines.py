"""Two ways to run one model. They share its parameters and agree up to rounding."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from deepexhaustive.errors import Error
from deepexhaustive.framework import chainer
from deepexhaustive.model import network as stock
from deepexhaustive.model.batches import Batch


class Engine(NamedTuple):
    """`threads(n)` is the context to compute in; None takes as many as the BLAS library would."""

    name: str
    scores: Callable[[stock.ExhaustiveModel, Batch], chainer.Variable]
    loss: Callable[[chainer.Variable, np.ndarray, int], chainer.Variable]
    optimiser: Callable[[stock.ExhaustiveModel], chainer.Optimizer]
    threads: Callable[[int | None], AbstractContextManager[object]]


def choose_engine(name: str | None, device: str = "cpu") -> Engine:
    """By default fused, but stock on a GPU until our CUDA kernels have passed on a real card."""
    name = name or ("fused" if device == "cpu" else "stock")
    if name == "stock":
        forward = stock.ExhaustiveModel.__call__
        return Engine(name, forward, stock.cross_entropy, stock.adam, threadpool_limits)
    if name != "fused":
        raise Error(f"no engine is called {name!r}; choose fused or stock")
    from deepexhaustive.model.fused import adam, forward, nodes, threads

    return Engine(name, forward.scores, nodes.cross_entropy, adam.clipped_adam, threads.use_threads)


def chainer_device(device: str) -> chainer.backend.Device:
    """Chainer's object for "cpu" or "gpu:N"."""
    return chainer.get_device("@numpy" if device == "cpu" else device.replace("gpu", "@cupy"))
