"""The inputs of section 2.1: the vocabulary of words and characters, and batches of indices."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from typing import Self

import numpy as np

from deepexhaustive.model.batches import Batch, DropoutMask, Sequences, offsets_of, region_offsets
from deepexhaustive.model.vectors import Vectors

UNTRAINED = -1
UNKNOWN_CHARACTER = 0
# Of a longer word, the character LSTM reads this many characters: the first half and the last.
MAX_SPELLING = 100


@dataclass(frozen=True)
class Vocabulary:
    """Word k has row k. Character k has number k + 1, after "unknown"."""

    words: tuple[str, ...] = ()
    characters: str = ""

    def extended(self, sentences: Sequence[Sequence[str]], min_count: int = 1) -> Self:
        """This vocabulary, followed by what is new in the sentences.

        A word seen fewer than `min_count` times stays untrained, and out of the model's file.
        """
        words = Counter(chain.from_iterable(sentences))
        frequent = {word for word, count in words.items() if count >= min_count}
        return type(self)(
            (*self.words, *sorted(frequent.difference(self.words))) or ("",),  # a table needs a row
            self.characters + "".join(sorted(set("".join(words)).difference(self.characters))),
        )

    @cached_property
    def _word_rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @cached_property
    def _character_numbers(self) -> np.ndarray:
        """By code point. The last entry stands for all higher ones."""
        points = _code_points(self.characters)
        numbers = np.full(points.max(initial=0) + 2, UNKNOWN_CHARACTER, np.int32)
        numbers[points] = np.arange(1, len(points) + 1)
        return numbers

    def respell(self, word: str) -> str:
        """The word, with characters that training never saw written in ASCII where they can be."""
        known = self.characters
        return "".join([c if c in known else in_ascii(c) for c in word]) or word

    def spell(self, text: str) -> np.ndarray:
        """The (len(text),) int32 numbers of a text's characters."""
        return self._character_numbers.take(_code_points(text), mode="clip")

    def find(self, words: Sequence[str], vectors: Vectors) -> tuple[np.ndarray, np.ndarray]:
        """Look words up as written, then in lower case; among trained words, then in `vectors`.

        Returns:
            (len(words),) int32 rows of the trained table, or UNTRAINED; and (U, D) float32 vectors
            for the U untrained words, in order: pretrained, or zeros.
        """
        trained = self._word_rows
        rows = np.array([trained.get(word, UNTRAINED) for word in words], np.int32)
        for k in np.flatnonzero(rows == UNTRAINED).tolist():
            if words[k] not in vectors.rows:
                rows[k] = trained.get(words[k].lower(), UNTRAINED)
        return rows, vectors.look_up([words[k] for k in np.flatnonzero(rows == UNTRAINED).tolist()])


@dataclass(frozen=True)
class WordBatch(Batch):
    """Each item of `sentences` is one of the batch's V distinct words.

    Attributes:
        spellings: V sequences of characters.
        word_rows: (V,) rows of the trained word table, or UNTRAINED.
        fixed_rows: (V,) rows of `fixed_vectors` for the untrained words, and -1 for the others.
        fixed_vectors: Pretrained vectors of D values each, perhaps already on the model's device.
            None if all words are trained.
        input_mask: The dropout of the V words before the sentence LSTM, if any.
        lstm_mask: The dropout of that LSTM's (T, 2H) outputs, if any.
    """

    spellings: Sequences
    word_rows: np.ndarray
    fixed_rows: np.ndarray
    fixed_vectors: np.ndarray | None
    input_mask: DropoutMask | None = None
    lstm_mask: DropoutMask | None = None

    def select(self, numbers: np.ndarray, max_region: int) -> "WordBatch":
        """The batch that `make_batch` gives for some of these sentences, without their strings."""
        words, offsets = self.sentences.select(numbers)
        places = np.arange(len(words))
        first_place = np.empty(len(self.word_rows), np.intp)
        first_place[words[::-1]] = places[::-1]  # of several assignments, the last one stays
        first_place = first_place[words]
        is_new = first_place == places
        distinct, items = words[is_new], np.cumsum(is_new, dtype=np.int32)[first_place] - 1
        return WordBatch(
            Sequences(items, offsets),
            region_offsets(offsets, max_region),
            self.spellings.select(distinct),
            self.word_rows[distinct],
            self.fixed_rows[distinct],
            self.fixed_vectors,
        )


def make_batch(
    sentences: Sequence[Sequence[str]], vocabulary: Vocabulary, vectors: Vectors, max_region: int
) -> WordBatch:
    """Index sentences of words, none of them empty, and enumerate their regions."""
    tokens = list(chain.from_iterable(sentences))
    numbers = {word: k for k, word in enumerate(dict.fromkeys(tokens))}
    items = np.fromiter(map(numbers.__getitem__, tokens), np.int32, len(tokens))
    offsets = offsets_of(list(map(len, sentences)))

    words = [word if word.isascii() else vocabulary.respell(word) for word in numbers]
    half = MAX_SPELLING // 2
    spelled = [w if len(w) <= MAX_SPELLING else w[:half] + w[-half:] for w in words]
    spellings = Sequences(vocabulary.spell("".join(spelled)), offsets_of(list(map(len, spelled))))
    rows, pretrained = vocabulary.find(words, vectors)
    fixed_rows = np.full(len(words), -1, np.int32)
    fixed_rows[rows == UNTRAINED] = np.arange(len(pretrained))
    fixed = pretrained if len(pretrained) else None
    regions = region_offsets(offsets, max_region)
    return WordBatch(Sequences(items, offsets), regions, spellings, rows, fixed_rows, fixed)


def _code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)


_GREEK = re.compile(r"GREEK (?:SMALL|CAPITAL) LETTER (?:FINAL )?([A-Z]+)")
_LOOKALIKES = {
    "ß": "beta",
    "λ": "lambda",  # Unicode says "lamda"
    "Λ": "lambda",
    "±": "+/-",
    "×": "x",
    **dict.fromkeys("\u00ad\u2212\u2043", "-"),
    **dict.fromkeys("\u2018\u2019\u2032", "'"),
    **dict.fromkeys("\u201c\u201d", '"'),
    **dict.fromkeys("\u2044\u2215", "/"),
}


@lru_cache(maxsize=4096)
def in_ascii(character: str) -> str:
    """A character's usual ASCII spelling, which is empty for an accent; or else itself."""
    spelling = "".join(map(_plain, unicodedata.normalize("NFKD", character)))
    return spelling if spelling.isascii() else character


def _plain(character: str) -> str:
    if character in _LOOKALIKES:
        return _LOOKALIKES[character]
    if greek := _GREEK.fullmatch(unicodedata.name(character, "")):
        return greek[1].lower()
    return {"Pd": "-", "Mn": ""}.get(unicodedata.category(character), character)
