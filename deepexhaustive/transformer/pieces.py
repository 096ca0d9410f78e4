"""Split sentences into a transformer's subword pieces, packed without padding.

A batch of T words has P pieces in W windows. A window is a sentence between the model's two
special pieces or, of a sentence with too many pieces, one of several parts that overlap.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

import numpy as np

from deepexhaustive.errors import Error
from deepexhaustive.transformer.hub import Pretrained
from deepexhaustive.transformer.tokenizer import load_tokenizer

BATCH_PIECES = 1024  # larger batches are no faster on a CPU
MAX_CHARACTERS = 1000  # of a word; the rest is not read
CONTEXT = -1  # in `Pieces.words`
_REMEMBERED_WORDS = 2**16
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Pieces:
    """The arrays are int32, on the host.

    Attributes:
        ids: (P,) rows of the transformer's embedding table.
        offsets: (W + 1,). Window k has the pieces `offsets[k]` to `offsets[k + 1]`.
        words: (P,) the word that each piece stands for, counted through the batch. It is CONTEXT
            for a special piece, and for that of a word which is taken from another window.
    """

    ids: np.ndarray
    offsets: np.ndarray
    words: np.ndarray

    @property
    def positions(self) -> np.ndarray:
        """(P,) each piece's place in its window."""
        starts = np.repeat(self.offsets[:-1], np.diff(self.offsets))
        return np.arange(len(self.ids), dtype=np.int32) - starts


class Splitter:
    """Splits words as a model's tokenizer does. Each gets at least one piece."""

    def __init__(self, pretrained: Pretrained) -> None:
        self.tokenizer = tokenizer = load_tokenizer(pretrained)
        self.room = pretrained.config.positions - 2
        # The context that a window gives its outermost words, and the most pieces of one word.
        self.margin = self.room // 8

        ends = tokenizer.encode("").ids
        unknown = {tokenizer.token_to_id(name) for name in ("[UNK]", "<unk>")} - {None}
        if len(ends) != 2 or not unknown:
            raise Error(
                f"{pretrained.name}: its tokenizer lacks the special tokens of BERT and RoBERTa; "
                "use the model's original files"
            )
        (self.first, self.last), self.unknown = ends, min(unknown)
        # A SentencePiece vocabulary matches "<s>" even in plain text. There it is spelled out.
        self.spellings = {
            number: [tokenizer.token_to_id(letter) or self.unknown for letter in token.content]
            for number, token in tokenizer.added_tokens.items()
            if token.special and number != self.unknown
        }
        self.word_pieces = lru_cache(_REMEMBERED_WORDS)(self._word_pieces)

    def split(self, sentences: Sequence[Sequence[str]]) -> Pieces:
        ids: list[int] = []
        words: list[int] = []
        offsets, words_before = [0], 0
        for sentence in sentences:
            pieces = [self.word_pieces(word[:MAX_CHARACTERS]) for word in sentence]
            for seen, taken in self._windows([0, *accumulate(map(len, pieces))]):
                ids.append(self.first)
                words.append(CONTEXT)
                for k in seen:
                    ids += pieces[k]
                    words += [words_before + k if k in taken else CONTEXT] * len(pieces[k])
                ids.append(self.last)
                words.append(CONTEXT)
                offsets.append(len(ids))
            words_before += len(sentence)
        return Pieces(*(np.array(numbers, np.int32) for numbers in (ids, offsets, words)))

    def count(self, sentence: Sequence[str]) -> int:
        """The pieces that a sentence adds to a batch."""
        return len(self.split([sentence]).ids)

    def _word_pieces(self, word: str) -> list[int]:
        text = " " + _SURROGATE.sub("\ufffd", word)  # RoBERTa's words begin with their space
        found = self.tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True)
        pieces = [piece for number in found.ids for piece in self.spellings.get(number, [number])]
        return pieces[: self.margin] or [self.unknown]

    def _windows(self, starts: list[int]) -> Iterator[tuple[range, range]]:
        """The words that each window sees, and those that are taken from it.

        Word k has the pieces `starts[k]` to `starts[k + 1]` of its sentence.
        """
        done, words = 0, len(starts) - 1
        while done < words:
            first = bisect_left(starts, min(starts[done] - self.margin, starts[-1] - self.room))
            end = bisect_right(starts, starts[first] + self.room) - 1
            until = words if end == words else bisect_right(starts, starts[end] - self.margin) - 1
            yield range(first, end), range(done, until)
            done = until
