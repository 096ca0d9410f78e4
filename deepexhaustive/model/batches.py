"""Sentences as index arrays.

Sizes, here and in `network`: a batch has N sentences, T tokens, V distinct words and R regions.
A word vector has D values, an LSTM direction H units, and there are C labels, "none" included.
Indices are int32 and values float32.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from deepexhaustive.model.vocabulary import UNTRAINED, Vocabulary
from deepexhaustive.vectors.table import Vectors

# Of a longer word, the character LSTM reads this many characters: the first half and the last.
MAX_SPELLING = 100


class Sequences(NamedTuple):
    """Sequences laid end to end: number k is `items[offsets[k]:offsets[k + 1]]`."""

    items: np.ndarray
    offsets: np.ndarray

    def split(self) -> list[np.ndarray]:
        return [self.items[start:end] for start, end in pairwise(self.offsets.tolist())]


@dataclass(frozen=True)
class Batch:
    """The arrays are on the host; an engine sends those that it needs to its device.

    Attributes:
        sentences: N sequences of distinct words, T items in all.
        spellings: V sequences of characters.
        word_rows: (V,) rows of the trained word table, or UNTRAINED.
        fixed_vectors: (V, D), zero for trained words. None if all are trained.
        region_offsets: (T + 1,). Region `region_offsets[t] + k` starts at token t and holds k + 1.
        dropout: Masks to multiply by, if any: (V, ·) before the sentence LSTM, (T, 2H) after it.
    """

    sentences: Sequences
    spellings: Sequences
    word_rows: np.ndarray
    fixed_vectors: np.ndarray | None
    region_offsets: np.ndarray
    dropout: list[np.ndarray] = field(default_factory=list)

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
    fixed = None
    if len(pretrained):
        fixed = np.zeros((len(words), vectors.size), np.float32)
        fixed[rows == UNTRAINED] = pretrained

    tokens_left = np.repeat(offsets[1:], np.diff(offsets)) - np.arange(len(tokens))
    region_offsets = _offsets(np.minimum(tokens_left, max_region))
    return Batch(Sequences(items, offsets), spellings, rows, fixed, region_offsets)


def _offsets(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=offsets[1:])
    return offsets
