"""Check that a fused kernel matches its Chainer implementation, on a tiny random batch."""

from collections.abc import Callable, Sequence

import numpy as np

from deepexhaustive.framework import chainer
from deepexhaustive.kernels import nodes
from deepexhaustive.model.batches import region_offsets
from deepexhaustive.model.engine import STOCK, Loss
from deepexhaustive.model.weights import seeded_chainer, to_host

TOLERANCE = 1e-4  # of an array's largest value
# Rounding can put one input of ReLU on the other side of zero. An edit shows in every draw.
DRAWS = 3


def head_agrees(head: chainer.Link, inputs: int) -> bool:
    """Whether the kernel gives a head's scores and gradients, in training and in tagging."""
    head = head.copy(mode="copy")
    kernel, widest = nodes.HEAD_KERNELS[head.settings.head_name], head.settings.max_region
    offsets = region_offsets(np.cumsum([0, 1, widest + 2, 3]), widest)

    def agrees(random: np.random.Generator) -> bool:
        h = chainer.Variable(_draw(random, (len(offsets) - 1, inputs), head.device))
        for parameter in head.params(include_uninit=False):
            parameter.array = _draw(random, parameter.shape, head.device) / 4
        return _same_function(
            lambda: STOCK.classify(head, h, offsets),
            lambda: kernel(head, h, offsets),
            [h, *head.params()],
        )

    return any(agrees(np.random.default_rng(seed)) for seed in range(DRAWS))


def loss_agrees(function: Loss, device: chainer.backend.Device) -> bool:
    """Whether the kernel of the cross-entropy gives a loss function's value and gradient."""
    random = np.random.default_rng(0)
    scores = chainer.Variable(3 * _draw(random, (20, 6), device))
    targets = device.send(random.dirichlet([0.3] * 6, 20).astype(np.float32))
    return _same_function(
        lambda: function(scores, targets, 3),
        lambda: nodes.cross_entropy(scores, targets, 3),
        [scores],
    )


def close(found: np.ndarray, expected: np.ndarray, tolerance: float = TOLERANCE) -> bool:
    """Whether two arrays on the host are equal up to rounding. NaN equals nothing."""
    limit = tolerance * np.abs(expected).max()
    return found.shape == expected.shape and bool(np.abs(found - expected).max() <= limit)


def _same_function(
    readable: Callable[[], chainer.Variable],
    fused: Callable[[], chainer.Variable],
    variables: Sequence[chainer.Variable],
) -> bool:
    with chainer.force_backprop_mode(), seeded_chainer(0):
        try:
            found = _value_and_gradients(fused, variables)
            for training in (True, False):
                with chainer.using_config("train", training):
                    if not all(map(close, found, _value_and_gradients(readable, variables))):
                        return False
        except (AttributeError, IndexError, ValueError):  # edited to other links or sizes
            return False
    return True


def _value_and_gradients(
    function: Callable[[], chainer.Variable], variables: Sequence[chainer.Variable]
) -> list[np.ndarray]:
    for variable in variables:
        variable.cleargrad()
    y = function()
    y.grad = _draw(np.random.default_rng(0), y.shape, y.device)
    y.backward()
    return [
        to_host(y.array),
        *(np.zeros(1) if v.grad is None else to_host(v.grad) for v in variables),
    ]


def _draw(
    random: np.random.Generator, shape: tuple[int, ...], device: chainer.backend.Device
) -> np.ndarray:
    return device.send(np.asarray(random.standard_normal(shape), np.float32))
