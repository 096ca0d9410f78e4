"""Sentences as index arrays.

The docstrings in `model` use these letters for sizes. A batch has N sentences, T tokens, V distinct
words and R regions. A word vector has D values, an LSTM direction has H units, a region has at most
L tokens, and there are C labels, "no entity" included. Indices are int32 and values float32.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np


class Sequences(NamedTuple):
    """Sequences laid end to end: number k is `items[offsets[k]:offsets[k + 1]]`."""

    items: np.ndarray
    offsets: np.ndarray

    @property
    def n_sequences(self) -> int:
        return len(self.offsets) - 1

    def select(self, numbers: np.ndarray) -> "Sequences":
        """Some of the sequences, in the given order."""
        starts = self.offsets[numbers]
        lengths = self.offsets[numbers + 1] - starts
        offsets = offsets_of(lengths)
        places = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
        return Sequences(self.items[places], offsets)


@dataclass(frozen=True)
class DropoutMask:
    """Which values of a matrix are kept, packed eight to a byte, so that little goes to a GPU."""

    bits: np.ndarray
    shape: tuple[int, int]
    scale: float

    @classmethod
    def packed(cls, kept: np.ndarray, scale: float) -> "DropoutMask":
        return cls(np.packbits(kept), kept.shape, scale)

    def on(self, device: Any) -> np.ndarray:
        """The matrix to multiply by, on one of Chainer's devices: `scale` or zero."""
        kept = device.xp.unpackbits(device.send(self.bits))[: self.shape[0] * self.shape[1]]
        return device.xp.multiply(kept, np.float32(self.scale), dtype=np.float32).reshape(
            self.shape
        )


@dataclass(frozen=True)
class Batch:
    """Sentences and their regions, as arrays on the host. A subclass adds the network's inputs.

    Attributes:
        sentences: N sequences of T items in all. Each item is a row of the encoder's inputs.
        region_offsets: (T + 1,). Region `region_offsets[t] + k` runs from token t to token t + k.
    """

    sentences: Sequences
    region_offsets: np.ndarray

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


def region_offsets(sentence_offsets: np.ndarray, max_region: int) -> np.ndarray:
    """(T + 1,): how many regions start before each token (section 2.2)."""
    ends = np.repeat(sentence_offsets[1:], np.diff(sentence_offsets))
    return offsets_of(np.minimum(ends - np.arange(len(ends)), max_region))


def offsets_of(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def sample_dropout(
    rows: int, columns: int, rate: float, random: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Which values dropout keeps, from one random byte each, and the scale that compensates."""
    noise = random.bit_generator.random_raw(-(-rows * columns // 8)).view(np.uint8)
    dropped = round(256 * rate)
    return noise[: rows * columns].reshape(rows, columns) >= dropped, 256 / (256 - dropped)
