"""`FusedEngine`: overrides each operation of `Engine` with kernels, where they match it."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from deepexhaustive.framework import L, chainer
from deepexhaustive.kernels import adam, kernel_check, nodes
from deepexhaustive.kernels.threads import use_threads
from deepexhaustive.model.batches import Sequences
from deepexhaustive.model.engine import Engine, Loss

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
            head, f"the {name} head", lambda: kernel_check.head_agrees(head, h.shape[1])
        ):
            return nodes.HEAD_KERNELS[name](head, h, region_offsets)
        return super().classify(head, h, region_offsets)

    def loss(
        self, function: Loss, scores: chainer.Variable, targets: np.ndarray, sentences: int
    ) -> chainer.Variable:
        if self._has_kernel(
            function, "the loss", lambda: kernel_check.loss_agrees(function, scores.device)
        ):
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
