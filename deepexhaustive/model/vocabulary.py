"""The words, characters and types that a model was trained on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from deepexhaustive.text.examples import Example
from deepexhaustive.text.respelling import in_ascii
from deepexhaustive.vectors.table import Vectors

UNTRAINED = -1
UNKNOWN_CHARACTER = 0
NO_ENTITY = 0


@dataclass(frozen=True)
class Vocabulary:
    """Word k has row k. Character k and type k have number k + 1, after "unknown" and "none"."""

    words: tuple[str, ...] = ()
    characters: str = ""
    types: tuple[str, ...] = ()

    def extended(self, examples: Sequence[Example], min_count: int = 1) -> Self:
        """This vocabulary, followed by what is new in the examples.

        A word seen fewer than `min_count` times stays untrained, unless none is seen more often.
        """
        words = Counter(word for example in examples for word in example.words)
        enough = min(min_count, max(words.values(), default=1))
        frequent = {word for word, count in words.items() if count >= enough}
        types = {span[2] for example in examples for span in example.spans}
        return type(self)(
            (*self.words, *sorted(frequent.difference(self.words))),
            self.characters + "".join(sorted(set("".join(words)).difference(self.characters))),
            (*self.types, *sorted(types.difference(self.types))),
        )

    @cached_property
    def labels(self) -> dict[str, int]:
        return {type_: k + 1 for k, type_ in enumerate(self.types)}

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


def _code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)
