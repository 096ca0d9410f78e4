"""`FusedEngine` overrides each operation of `Engine` with kernels, where they match it.

To find out whether they match, it compares a kernel with the Chainer code on a tiny random batch.
"""

import logging
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from deepexhaustive.framework import L, chainer
from deepexhaustive.kernels import adam, nodes
from deepexhaustive.kernels.threads import use_threads
from deepexhaustive.model.batches import Sequences, region_offsets
from deepexhaustive.model.engine import STOCK, Engine, Loss
from deepexhaustive.model.weights import seeded_chainer, to_host

log = logging.getLogger(__name__)


class FusedEngine(Engine):
    name = "fused"

    def __init__(self) -> None:
        self._verdicts: WeakKeyDictionary[object, bool] = WeakKeyDictionary()

    def look_up(self, table: Any, rows: np.ndarray) -> chainer.Variable:
        return nodes.rows(table, rows)

    def bilstm(
        self, link: chainer.Link, x: chainer.Variable, sequences: Sequences
    ) -> chainer.Variable:
        if self._is_one_bilstm_layer(link):
            return nodes.bilstm(link, x, sequences)
        return super().bilstm(link, x, sequences)

    def last_states(
        self, link: chainer.Link, x: chainer.Variable, sequences: Sequences
    ) -> chainer.Variable:
        if not self._is_one_bilstm_layer(link):
            return super().last_states(link, x, sequences)
        return nodes.LastStates(sequences).apply((nodes.bilstm(link, x, sequences),))[0]

    def classify(
        self, head: chainer.Link, h: chainer.Variable, region_offsets: np.ndarray
    ) -> chainer.Variable:
        name = head.settings.head_name
        if name in nodes.HEAD_KERNELS and self._has_kernel(
            head, f"the {name} head", lambda: head_agrees(head, h.shape[1])
        ):
            return nodes.HEAD_KERNELS[name](head, h, region_offsets)
        return super().classify(head, h, region_offsets)

    def loss(
        self, function: Loss, scores: chainer.Variable, targets: np.ndarray, sentences: int
    ) -> chainer.Variable:
        if self._has_kernel(function, "the loss", lambda: loss_agrees(function, scores.device)):
            return nodes.cross_entropy(scores, targets, sentences)
        return function(scores, targets, sentences)

    def update(self, optimiser: chainer.Optimizer) -> None:
        if not adam.update_if_plain(optimiser):
            optimiser.update()

    def threads(self, count: int | None) -> AbstractContextManager[object]:
        return use_threads(count)

    def _is_one_bilstm_layer(self, link: chainer.Link) -> bool:
        def is_plain() -> bool:
            return type(link) is L.NStepBiLSTM and link.n_layers == 1 and not link.local_link_hooks

        return self._has_kernel(link, "a recurrent layer", is_plain)

    def _has_kernel(self, part: object, name: str, agrees: Callable[[], bool]) -> bool:
        """Whether a kernel can replace this part of the model. `agrees` is called only once."""
        if part not in self._verdicts:
            self._verdicts[part] = agrees()
            if not self._verdicts[part]:
                log.warning("%s differs from its fused kernel, so its Chainer code runs", name)
        return self._verdicts[part]


FUSED = FusedEngine()


TOLERANCE = 1e-4  # of an array's largest value
# Rounding can put one input of ReLU on the other side of zero. An edit shows in every trial.
TRIALS = 3


def head_agrees(head: chainer.Link, inputs: int) -> bool:
    """Whether the kernel gives a head's scores and gradients, in training and in tagging."""
    head = head.copy(mode="copy")
    kernel, widest = nodes.HEAD_KERNELS[head.settings.head_name], head.settings.max_region
    offsets = region_offsets(np.cumsum([0, 1, widest + 2, 3]), widest)

    def agrees(random: np.random.Generator) -> bool:
        h = chainer.Variable(_random_array(random, (len(offsets) - 1, inputs), head.device))
        for parameter in head.params(include_uninit=False):
            parameter.array = _random_array(random, parameter.shape, head.device) / 4
        return _same_function(
            lambda: STOCK.classify(head, h, offsets),
            lambda: kernel(head, h, offsets),
            [h, *head.params()],
        )

    return any(agrees(np.random.default_rng(seed)) for seed in range(TRIALS))


def loss_agrees(function: Loss, device: chainer.backend.Device) -> bool:
    """Whether the kernel of the cross-entropy gives a loss function's value and gradient."""
    random = np.random.default_rng(0)
    scores = chainer.Variable(3 * _random_array(random, (20, 6), device))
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
    y.grad = _random_array(np.random.default_rng(0), y.shape, y.device)
    y.backward()
    return [
        to_host(y.array),
        *(np.zeros(1) if v.grad is None else to_host(v.grad) for v in variables),
    ]


def _random_array(
    random: np.random.Generator, shape: tuple[int, ...], device: chainer.backend.Device
) -> np.ndarray:
    return device.send(np.asarray(random.standard_normal(shape), np.float32))
