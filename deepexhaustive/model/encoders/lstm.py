"""The paper's encoder: word vectors and a character BiLSTM under a sentence BiLSTM."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import msgspec
import numpy as np

from deepexhaustive.errors import Error
from deepexhaustive.model.batches import DropoutMask, draw_kept
from deepexhaustive.model.encoders.base import Encoder, Sentences
from deepexhaustive.model.network import ExhaustiveModel
from deepexhaustive.model.vocabulary import UNKNOWN_CHARACTER, Vocabulary, WordBatch, make_batch
from deepexhaustive.model.weights import draw_weights
from deepexhaustive.runtime.tensors import (
    Arrays,
    pack_words,
    under_prefix,
    unpack_words,
    with_prefix,
)
from deepexhaustive.settings import Settings
from deepexhaustive.vectors.loading import open_vectors
from deepexhaustive.vectors.table import Vectors

# The settings that give its weights their shapes, and which a pretrained encoder therefore fixes.
SIZES = ("characters", "character_size", "character_units", "lstm_units")


class _LstmHeader(msgspec.Struct):
    """Without a `vectors_source`, the vectors are in the file."""

    characters: str
    vectors: str
    vectors_source: str | None


@dataclass(frozen=True, eq=False)
class LstmEncoder(Encoder):
    """The words of `vocabulary` have trained vectors. `vectors` serves the others."""

    vectors: Vectors
    vocabulary: Vocabulary = field(default_factory=Vocabulary)

    batch_tokens, window = 8000, 2000
    stock_engine_tokens, cpu_tokens = 1500, 50_000

    @property
    def resources(self) -> dict[str, str]:
        return {"vectors": self.vectors.signature}

    def fitted(self, sentences: Sentences, min_word_count: int) -> Self:
        vocabulary = self.vocabulary.extended(sentences, min_word_count)
        return replace(self, vocabulary=vocabulary)

    def network(self, labels: int) -> ExhaustiveModel:
        return ExhaustiveModel(self.settings, self.vocabulary, self.vectors.size, labels)

    def initialise(self, network: ExhaustiveModel, seed: int) -> None:
        if len(self.vectors.words):
            network.words.W.array[...] = self.vectors.look_up(self.vocabulary.words)
        draw_weights(network, seed)
        if self.settings.characters:
            network.characters.W.array[UNKNOWN_CHARACTER] = 0

    def batch(self, sentences: Sentences) -> WordBatch:
        return make_batch(sentences, self.vocabulary, self.vectors, self.settings.max_region)

    def training_batches(
        self, sentences: Sentences, network: ExhaustiveModel
    ) -> Callable[[np.ndarray, np.random.Generator], WordBatch]:
        """The corpus is indexed once, as one large batch. A step only selects from its arrays."""
        whole = make_batch(sentences, self.vocabulary, self.vectors, 1)
        whole = replace(whole, fixed_vectors=network.device.send(whole.fixed_vectors))

        def select(numbers: np.ndarray, random: np.random.Generator) -> WordBatch:
            batch = whole.select(numbers, self.settings.max_region)
            return self._with_dropout(batch, network, random)

        return select

    def _with_dropout(
        self, batch: WordBatch, network: ExhaustiveModel, random: np.random.Generator
    ) -> WordBatch:
        """A word has one mask wherever it stands in the batch, so it is still computed once."""
        s = self.settings
        if not (s.input_dropout or s.word_dropout or s.lstm_dropout):
            return batch
        words, tokens = len(batch.word_rows), len(batch.sentences.items)
        kept, scale = draw_kept(words, network.word_width, s.input_dropout, random)
        kept[random.random(words) < s.word_dropout, : self.vectors.size] = False
        outputs = draw_kept(tokens, network.output_width, s.lstm_dropout, random)
        return replace(
            batch,
            input_mask=DropoutMask.packed(kept, scale),
            lstm_mask=DropoutMask.packed(*outputs),
        )

    def stored(self, *, embed: bool) -> tuple[dict[str, Any], Arrays]:
        source = None if embed else self.vectors.source
        header = _LstmHeader(self.vocabulary.characters, self.vectors.signature, source)
        arrays = with_prefix("vectors/", self.vectors.as_arrays()) if embed else {}
        return msgspec.to_builtins(header), {"words": pack_words(self.vocabulary.words), **arrays}

    @classmethod
    def from_stored(cls, settings: Settings, header: dict[str, Any], arrays: Arrays) -> Self:
        own = msgspec.convert(header, _LstmHeader)
        if own.vectors_source is None:
            vectors = Vectors.from_arrays(under_prefix("vectors/", arrays), own.vectors, "")
        elif (vectors := open_vectors(own.vectors_source)).signature != own.vectors:
            raise Error(
                f"was trained with the vectors {own.vectors}, but {own.vectors_source} has changed"
            )
        return cls(
            settings, vectors, Vocabulary(tuple(unpack_words(arrays["words"])), own.characters)
        )
