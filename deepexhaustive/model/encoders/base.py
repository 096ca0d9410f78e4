"""The interface of an encoder, as training, tagging and saving use it."""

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
    """Makes a network and its input batches. It holds the vocabulary, but no trained weights.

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
        """Its pretrained resources, such as the word vectors, each as "name#digest"."""

    @abstractmethod
    def fitted(self, sentences: Sentences, min_word_count: int) -> Self:
        """A copy whose vocabulary also has the words of these training sentences."""

    @abstractmethod
    def network(self, labels: int) -> chainer.Chain:
        """A network on the host, with uninitialised weights."""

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

    def new_network(self, labels: int, seed: int, sample: Sentences) -> chainer.Chain:
        """A network with its first weights. Links without an input size take it from `sample`."""
        network = self.network(labels)
        self.initialise(network, seed)
        if any(parameter.array is None for parameter in network.params()):
            network(self.batch(sample))
        return network

    def precomputed(
        self,
        sentences: Sentences,
        network: chainer.Chain,
        engine: Engine,
        folder: Path,
        progress: Progress,
    ) -> Self:
        """A copy that caches in `folder` what each epoch would compute again."""
        return self

    def check_folder(self, folder: Path) -> None:  # noqa: B027
        """Refuse a folder whose other files would keep a new model there from opening."""

    def copy_files(self, folder: Path) -> None:  # noqa: B027
        """Put into a new model's folder any files that lay beside the one that it came from."""

    def set_rates(self, network: chainer.Chain, step: int, decay: float) -> None:  # noqa: B027
        """Before each step, set the learning rate of the parameters that have their own."""

    def threads(self, engine: Engine, count: int | None) -> AbstractContextManager[object]:
        """A context manager that sets the number of CPU threads."""
        return engine.threads(count)
