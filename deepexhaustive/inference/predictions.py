"""A model's output on a data set, without the text: enough for any later analysis."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from deepexhaustive.inference.decoding import Overlaps, decode
from deepexhaustive.scoring.counts import Span

# A region is kept if it is gold, or if all entity types together are more probable than this.
KEPT_ABOVE = 0.05
DECIMALS = 4


@dataclass(frozen=True, eq=False)
class Predictions:
    """Spans count tokens within a sentence; a span's `unit` is its sentence's number.

    Attributes:
        lengths: The tokens in each sentence.
        documents: The number of each sentence's document.
        gold: Every gold mention, also those too long to be a region.
        regions: (R, 3) integers: sentence, start, end.
        probabilities: (R, 1 + len(types)) float64, rounded. Column 0 is "no entity".
    """

    types: tuple[str, ...]
    lengths: tuple[int, ...]
    documents: tuple[int, ...]
    gold: tuple[Span, ...]
    regions: np.ndarray
    probabilities: np.ndarray

    def mentions(self, threshold: float | None = None, overlaps: Overlaps = "any") -> set[Span]:
        """The predicted mentions; by default, each region's most probable label."""
        return set(decode(self.regions, self.probabilities, self.types, threshold, overlaps))

    def as_json(self) -> dict[str, Any]:
        """Columns rather than rows, and whole numbers, because they compress better."""
        return {
            "types": self.types,
            "lengths": self.lengths,
            "documents": self.documents,
            "gold": list(zip(*self.gold, strict=True)),
            "regions": self.regions.T.tolist(),
            "probabilities": np.rint(self.probabilities.T * 10**DECIMALS).astype(int).tolist(),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        read = cls(
            tuple(saved["types"]),
            tuple(saved["lengths"]),
            tuple(saved["documents"]),
            tuple(Span(*row) for row in zip(*saved["gold"], strict=True)),
            np.array(saved["regions"], dtype=np.int64).T,
            np.array(saved["probabilities"], dtype=np.float64).T / 10**DECIMALS,
        )
        numbers = (*read.lengths, *read.documents, *(n for span in read.gold for n in span[:3]))
        names = (*read.types, *(span.type for span in read.gold))
        if (
            {*map(type, numbers)} - {int}
            or {*map(type, names)} - {str}
            or len(read.lengths) != len(read.documents)
            or read.regions.shape[1:] != (3,)
            or read.probabilities.shape != (len(read.regions), 1 + len(read.types))
        ):
            raise ValueError("its predictions have the wrong types or sizes")
        return read
