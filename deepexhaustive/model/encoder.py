"""`Encoder`: from settings and word vectors to a network, and from sentences to its batches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from deepexhaustive.model.batches import DropoutMask, sample_dropout
from deepexhaustive.model.engine import Engine
from deepexhaustive.model.network import ExhaustiveModel
from deepexhaustive.model.vectors import Vectors
from deepexhaustive.model.vocabulary import UNKNOWN_CHARACTER, Vocabulary, WordBatch, make_batch
from deepexhaustive.model.weights import sample_weights
from deepexhaustive.progress import Progress
from deepexhaustive.settings import Settings

Sentences = Sequence[Sequence[str]]

# The settings that decide the shapes of the LSTMs' weights. A pretrained encoder fixes them.
SIZES = ("characters", "character_size", "character_units", "lstm_units")


@dataclass(frozen=True, eq=False)
class Encoder:
    """Turns sentences into batches of words and characters, and builds the network for them.

    It has no trained weights, unlike the *pretrained encoder* that `pretrain` makes.

    The network trains a vector for each word of `vocabulary`. Other words keep their pretrained
    vectors. A subclass adds a transformer's states to these inputs.
    """

    settings: Settings
    vectors: Vectors
    vocabulary: Vocabulary = field(default_factory=Vocabulary)

    batch_tokens: ClassVar[int] = 8000  # in a batch, when predicting
    window: ClassVar[int] = 2000  # a longer sentence is read in windows of this many tokens
    # Below these numbers of tokens, loading the kernels or starting CUDA costs more than it saves.
    stock_engine_tokens: ClassVar[int] = 1500
    cpu_tokens: ClassVar[int] = 50_000

    @property
    def resources(self) -> dict[str, str]:
        """The pretrained files that it uses, each as "name#digest"."""
        return {"vectors": self.vectors.signature}

    def fitted(self, sentences: Sentences, min_word_count: int) -> Self:
        """A copy whose vocabulary also has the words of these training sentences."""
        return replace(self, vocabulary=self.vocabulary.extended(sentences, min_word_count))

    def network(self, labels: int) -> ExhaustiveModel:
        """A network on the host, whose weights are not yet set."""
        return ExhaustiveModel(self.settings, self.vocabulary, self.vectors.size, labels)

    def new_network(self, labels: int, seed: int, sample: Sentences) -> ExhaustiveModel:
        """A network with its initial weights. Links without an input size take it from `sample`."""
        network = self.network(labels)
        self.initialise(network, seed)
        if any(parameter.array is None for parameter in network.params()):
            network(self.batch(sample))
        return network

    def initialise(self, network: ExhaustiveModel, seed: int) -> None:
        if len(self.vectors.words):
            network.words.W.array[...] = self.vectors.look_up(self.vocabulary.words)
        sample_weights(network, seed)
        if self.settings.characters:
            network.characters.W.array[UNKNOWN_CHARACTER] = 0

    def batch(self, sentences: Sentences) -> WordBatch:
        """The network's input for sentences of words, none of them empty."""
        return make_batch(sentences, self.vocabulary, self.vectors, self.settings.max_region)

    def training_batches(
        self, sentences: Sentences, network: ExhaustiveModel
    ) -> Callable[[np.ndarray, np.random.Generator], WordBatch]:
        """A function from the numbers of some of the sentences to their batch, with dropout.

        The corpus is indexed once, as one large batch. A step only selects from its arrays.
        """
        whole = make_batch(sentences, self.vocabulary, self.vectors, 1)
        whole = replace(whole, fixed_vectors=network.device.send(whole.fixed_vectors))

        def select(numbers: np.ndarray, random: np.random.Generator) -> WordBatch:
            batch = whole.select(numbers, self.settings.max_region)
            return self._with_dropout(batch, network, random)

        return select

    def precomputed(
        self,
        sentences: Sentences,
        network: ExhaustiveModel,
        engine: Engine,
        folder: Path,
        progress: Progress,
    ) -> Self:
        """A subclass may cache in `folder` what every epoch would otherwise compute again."""
        return self

    def set_rates(self, network: ExhaustiveModel, step: int, decay: float) -> None:
        """A subclass may give some parameters a learning rate of their own, before each step."""

    def _with_dropout(
        self, batch: WordBatch, network: ExhaustiveModel, random: np.random.Generator
    ) -> WordBatch:
        """All occurrences of a word in the batch share one mask, so it is still computed once."""
        s = self.settings
        if not (s.input_dropout or s.word_dropout or s.lstm_dropout):
            return batch
        words, tokens = len(batch.word_rows), len(batch.sentences.items)
        kept, scale = sample_dropout(words, network.word_width, s.input_dropout, random)
        kept[random.random(words) < s.word_dropout, : self.vectors.size] = False
        outputs = sample_dropout(tokens, network.output_width, s.lstm_dropout, random)
        return replace(
            batch,
            input_mask=DropoutMask.packed(kept, scale),
            lstm_mask=DropoutMask.packed(*outputs),
        )
