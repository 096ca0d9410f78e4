"""What training, tagging and the model's file ask of a way of encoding."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from deepexhaustive.framework import chainer
from deepexhaustive.model.batches import Batch
from deepexhaustive.model.engine import Engine
from deepexhaustive.runtime.progress import Progress
from deepexhaustive.runtime.tensors import Arrays
from deepexhaustive.settings import Settings

Sentences = Sequence[Sequence[str]]


@dataclass(frozen=True, eq=False)
class Encoder(ABC):
    """All that lies between words and the head, except the trained weights.

    Its network is a Chainer link with `forward(batch, engine)` and `loss(batch, targets, engine)`.
    """

    settings: Settings

    # When tagging: the tokens of one batch, and those of a window of a longer sentence.
    batch_tokens: ClassVar[int]
    window: ClassVar[int]
    # How many tokens the stock engine has tagged before the fused one's kernels have loaded, and
    # how many a CPU has tagged before CUDA has started.
    stock_engine_tokens: ClassVar[int]
    cpu_tokens: ClassVar[int]

    @property
    @abstractmethod
    def resources(self) -> dict[str, str]:
        """What it was pretrained with, such as the word vectors, each as "name#digest"."""

    @abstractmethod
    def fitted(self, sentences: Sentences) -> Self:
        """This encoder, once it also knows the words of some training sentences."""

    @abstractmethod
    def network(self, labels: int) -> chainer.Chain:
        """A network on the host, whose weights are yet to be drawn or read."""

    @abstractmethod
    def initialise(self, network: chainer.Chain, seed: int) -> None:
        """Give a new network its first weights."""

    @abstractmethod
    def batch(self, sentences: Sentences) -> Batch:
        """The network's input for sentences of words, none of them empty."""

    @abstractmethod
    def training_batches(
        self, sentences: Sentences, network: chainer.Chain
    ) -> Callable[[np.ndarray, np.random.Generator], Batch]:
        """A function from the numbers of some of the sentences to their batch, with dropout."""

    @abstractmethod
    def stored(self, *, embed: bool) -> tuple[dict[str, Any], Arrays]:
        """Its part of a model's header and arrays. What it does not `embed` is only named."""

    def precomputed(
        self,
        sentences: Sentences,
        network: chainer.Chain,
        engine: Engine,
        folder: Path,
        progress: Progress,
    ) -> Self:
        """This encoder, with whatever every epoch would repeat done once and kept in `folder`."""
        return self

    def set_rates(self, network: chainer.Chain, step: int, decay: float) -> None:  # noqa: B027
        """Before each step, set the learning rate of the parameters that have their own."""

    def threads(self, engine: Engine, count: int | None) -> AbstractContextManager[object]:
        """The context to compute in."""
        return engine.threads(count)
