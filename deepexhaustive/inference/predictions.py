"""A model's output on a data set, without the text: enough for any later analysis."""

from dataclasses import dataclass
from typing import Any, Self

import msgspec
import numpy as np

from deepexhaustive.inference.decoding import decode
from deepexhaustive.model.labels import Labels
from deepexhaustive.scoring.counts import Span
from deepexhaustive.settings import Overlaps

# A region is kept if it is gold, or if all entity types together are more probable than this.
KEPT_ABOVE = 0.05
DECIMALS = 4


class _Stored(msgspec.Struct):
    types: tuple[str, ...]
    lengths: tuple[int, ...]
    documents: tuple[int, ...]
    gold: list[list[Any]]
    regions: tuple[list[int], list[int], list[int]]
    probabilities: list[list[int]]
    combinations: tuple[tuple[str, ...], ...] = ()


@dataclass(frozen=True, eq=False)
class Predictions:
    """Spans count tokens within a sentence; a span's `unit` is its sentence's number.

    Attributes:
        lengths: The tokens in each sentence.
        documents: The number of each sentence's document.
        gold: Every gold mention, also those too long to be a region.
        regions: (R, 3) integers: sentence, start, end.
        probabilities: (R, C) float64, rounded. Column 0 is "no entity".
    """

    labels: Labels
    lengths: tuple[int, ...]
    documents: tuple[int, ...]
    gold: tuple[Span, ...]
    regions: np.ndarray
    probabilities: np.ndarray

    def mentions(self, threshold: float | None = None, overlaps: Overlaps = "any") -> set[Span]:
        """The predicted mentions; by default, each region's most probable label."""
        return set(decode(self.regions, self.probabilities, self.labels, threshold, overlaps))

    def as_json(self) -> dict[str, Any]:
        """Columns rather than rows, and whole numbers, because they compress better."""
        return {
            "types": self.labels.types,
            "combinations": self.labels.combinations,
            "lengths": self.lengths,
            "documents": self.documents,
            "gold": list(zip(*self.gold, strict=True)),
            "regions": self.regions.T.tolist(),
            "probabilities": np.rint(self.probabilities.T * 10**DECIMALS).astype(int).tolist(),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        stored = msgspec.convert(saved, _Stored)
        read = cls(
            Labels(stored.types, stored.combinations),
            stored.lengths,
            stored.documents,
            msgspec.convert(list(zip(*stored.gold, strict=True)), tuple[Span, ...]),
            np.array(stored.regions, dtype=np.int64).T,
            np.array(stored.probabilities, dtype=np.float64).T / 10**DECIMALS,
        )
        shape = (len(read.regions), len(read.labels))
        if len(read.lengths) != len(read.documents) or read.probabilities.shape != shape:
            raise ValueError("its predictions have the wrong sizes")
        return read
