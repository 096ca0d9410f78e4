"""Sentences as index arrays.

Sizes, here and in all of `model`: a batch has N sentences, T tokens, V distinct words and R
regions. A word vector has D values, an LSTM direction has H units, a region has at most L tokens,
and there are C labels, "none" included. Indices are int32 and values float32.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from deepexhaustive.model.vocabulary import UNTRAINED, Vocabulary
from deepexhaustive.vectors.table import Vectors

# Of a longer word, the character LSTM reads this many characters: the first half and the last.
MAX_SPELLING = 100


class Sequences(NamedTuple):
    """Sequences laid end to end: number k is `items[offsets[k]:offsets[k + 1]]`."""

    items: np.ndarray
    offsets: np.ndarray

    @property
    def number(self) -> int:
        return len(self.offsets) - 1

    def select(self, numbers: np.ndarray) -> "Sequences":
        """Some of the sequences, in the given order."""
        starts = self.offsets[numbers]
        lengths = self.offsets[numbers + 1] - starts
        offsets = _offsets(lengths)
        places = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
        return Sequences(self.items[places], offsets)


@dataclass(frozen=True)
class DropoutMask:
    """Which values of a matrix are kept, packed eight to a byte, so that little goes to a GPU."""

    bits: np.ndarray
    shape: tuple[int, int]
    scale: float

    def on(self, device: Any) -> np.ndarray:
        """The matrix to multiply by, on one of Chainer's devices: `scale` or zero."""
        kept = device.xp.unpackbits(device.send(self.bits))[: self.shape[0] * self.shape[1]]
        return device.xp.multiply(kept, np.float32(self.scale), dtype=np.float32).reshape(
            self.shape
        )


@dataclass(frozen=True)
class Batch:
    """The arrays are on the host, but `fixed_vectors` may already be on the model's device.

    Attributes:
        sentences: N sequences of T items in all. Each item is one of the V distinct words.
        spellings: V sequences of characters.
        word_rows: (V,) rows of the trained word table, or UNTRAINED.
        fixed_rows: (V,) rows of `fixed_vectors` for the untrained words, and -1 for the others.
        fixed_vectors: Pretrained vectors of D values each. None if all words are trained.
        region_offsets: (T + 1,). Region `region_offsets[t] + k` runs from token t to token t + k.
        input_mask: The dropout of the V words before the sentence LSTM, if any.
        lstm_mask: The dropout of that LSTM's (T, 2H) outputs, if any.
    """

    sentences: Sequences
    spellings: Sequences
    word_rows: np.ndarray
    fixed_rows: np.ndarray
    fixed_vectors: np.ndarray | None
    region_offsets: np.ndarray
    input_mask: DropoutMask | None = None
    lstm_mask: DropoutMask | None = None

    def select(self, numbers: np.ndarray, max_region: int) -> "Batch":
        """The batch that `make_batch` gives for some of these sentences, without their strings."""
        words, offsets = self.sentences.select(numbers)
        places = np.arange(len(words))
        first_place = np.empty(len(self.word_rows), np.intp)
        first_place[words[::-1]] = places[::-1]  # of several assignments, the last one stays
        first_place = first_place[words]
        is_new = first_place == places
        distinct, items = words[is_new], np.cumsum(is_new, dtype=np.int32)[first_place] - 1
        return Batch(
            Sequences(items, offsets),
            self.spellings.select(distinct),
            self.word_rows[distinct],
            self.fixed_rows[distinct],
            self.fixed_vectors,
            region_offsets(offsets, max_region),
        )

    def locate(self, numbers: np.ndarray) -> np.ndarray:
        """The (len(numbers), 3) sentence, start and end of regions, in tokens of the sentence."""
        token = np.searchsorted(self.region_offsets, numbers, side="right") - 1
        sentence = np.searchsorted(self.sentences.offsets, token, side="right") - 1
        start = token - self.sentences.offsets[sentence]
        return np.stack([sentence, start, start + numbers - self.region_offsets[token] + 1], axis=1)

    def number(self, regions: np.ndarray) -> np.ndarray:
        """The inverse of `locate`, with -1 for a span that is too long or not in its sentence."""
        sentence, start, end = regions.T
        offsets = self.sentences.offsets
        token = offsets[sentence] + start
        valid = (start >= 0) & (start < end) & (token < offsets[sentence + 1])
        token = np.where(valid, token, 0)
        numbers = self.region_offsets[token] + end - start - 1
        return np.where(valid & (numbers < self.region_offsets[token + 1]), numbers, -1)


def make_batch(
    sentences: Sequence[Sequence[str]], vocabulary: Vocabulary, vectors: Vectors, max_region: int
) -> Batch:
    """Index sentences of words, none of them empty, and enumerate their regions (section 2.2)."""
    tokens = list(chain.from_iterable(sentences))
    numbers = {word: k for k, word in enumerate(dict.fromkeys(tokens))}
    items = np.fromiter(map(numbers.__getitem__, tokens), np.int32, len(tokens))
    offsets = _offsets(list(map(len, sentences)))

    words = [word if word.isascii() else vocabulary.respell(word) for word in numbers]
    half = MAX_SPELLING // 2
    spelled = [w if len(w) <= MAX_SPELLING else w[:half] + w[-half:] for w in words]
    spellings = Sequences(vocabulary.spell("".join(spelled)), _offsets(list(map(len, spelled))))
    rows, pretrained = vocabulary.find(words, vectors)
    fixed_rows = np.full(len(words), -1, np.int32)
    fixed_rows[rows == UNTRAINED] = np.arange(len(pretrained))
    fixed = pretrained if len(pretrained) else None
    regions = region_offsets(offsets, max_region)
    return Batch(Sequences(items, offsets), spellings, rows, fixed_rows, fixed, regions)


def region_offsets(sentence_offsets: np.ndarray, max_region: int) -> np.ndarray:
    """(T + 1,): how many regions start before each token."""
    ends = np.repeat(sentence_offsets[1:], np.diff(sentence_offsets))
    return _offsets(np.minimum(ends - np.arange(len(ends)), max_region))


def _offsets(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=offsets[1:])
    return offsets
