"""Pretrained word vectors in memory."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

DIMENSIONS = 200  # the paper's; vectors from a file may have any size
_JOINT = re.compile("[-/]")
_MOST_PARTS = 20


@dataclass(frozen=True, eq=False)
class Vectors:
    """Word k has the vector `values[k] * scales[k]`.

    Attributes:
        values: (N, D) float32 or int8, perhaps memory-mapped.
        scales: (N,) float32.
        signature: "name#digest", which every result quotes.
        source: The bundled name or the path that opens these vectors again.
    """

    words: Sequence[str]
    values: np.ndarray
    scales: np.ndarray
    signature: str
    source: str

    def __post_init__(self) -> None:
        if self.values.ndim != 2 or self.scales.ndim != 1 or not self.size:
            raise ValueError("the vectors are not a matrix with one scale for each row")
        if not len(self.words) == len(self.values) == len(self.scales):
            raise ValueError("words and vectors differ in number")

    @property
    def size(self) -> int:
        return self.values.shape[1]

    @cached_property
    def rows(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    def covers(self, word: str) -> bool:
        return bool(self._find(word))

    def look_up(self, words: Sequence[str]) -> np.ndarray:
        """(len(words), D) float32 vectors.

        A word is looked up as written, then in lower case. Failing that, a compound such as
        `IL-2-induced` gets the mean of its parts, and any other word zeros.
        """
        vectors = np.zeros((len(words), self.size), np.float32)
        found = list(map(self._find, words))
        whole = [k for k, rows in enumerate(found) if len(rows) == 1]
        vectors[whole] = self._read([found[k][0] for k in whole])
        for k, rows in enumerate(found):
            if len(rows) > 1:
                vectors[k] = self._read(rows).mean(axis=0)
        return vectors

    def _read(self, rows: list[int]) -> np.ndarray:
        return self.values[rows] * self.scales[rows, None]

    def _find(self, word: str) -> list[int]:
        known = self.rows
        if word in known:
            return [known[word]]
        for parts in ([word], _JOINT.split(word, _MOST_PARTS)):
            spellings = (part if part in known else part.lower() for part in parts)
            if rows := [known[spelling] for spelling in spellings if spelling in known]:
                break
        return rows
