"""From the probabilities of regions to mentions."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from deepexhaustive.metrics import Span
from deepexhaustive.model.labels import NO_ENTITY, Labels
from deepexhaustive.settings import Overlaps


class _Labelled(NamedTuple):
    start: int
    end: int
    types: tuple[str, ...]


def decode(
    regions: np.ndarray,
    probabilities: np.ndarray,
    labels: Labels,
    threshold: float | None = None,
    overlaps: Overlaps = "any",
) -> dict[Span, float]:
    """Choose mentions, and return each with its probability, by start and outermost first.

    Args:
        regions: (R, 3) integers: sentence, first token, token after the last.
        probabilities: (R, C) floats. Column 0 is "no entity".
        threshold: The probability that a region's best type needs. With None, it must beat
            "no entity", as in the paper.
        overlaps: Which mentions may share tokens. Of two that may not, the more probable one is
            kept. The types of one label never exclude each other.
    """
    label, best = labels.best(probabilities)
    enough = best > probabilities[:, NO_ENTITY] if threshold is None else best >= threshold
    chosen = np.flatnonzero(enough)
    chosen = chosen[np.argsort(-best[chosen], kind="stable")]
    kept: dict[Span, float] = {}
    covering: dict[tuple[int, int], list[_Labelled]] = {}
    for (unit, start, end), number, score in zip(
        regions[chosen].tolist(), label[chosen].tolist(), best[chosen].tolist(), strict=True
    ):
        span = _Labelled(start, end, labels.sets[number])
        if overlaps != "any":
            places = [covering.setdefault((unit, token), []) for token in range(start, end)]
            if any(_exclude(span, other, overlaps) for place in places for other in place):
                continue
            for place in places:
                place.append(span)
        for type_ in span.types:
            kept[Span(unit, start, end, type_)] = score
    return {span: kept[span] for span in sorted(kept, key=lambda s: (s.unit, s.start, -s.end))}


def _exclude(a: _Labelled, b: _Labelled, overlaps: Overlaps) -> bool:
    """Whether two spans that share a token may not both be kept."""
    if overlaps == "none" or (overlaps == "other_types" and any(t in b.types for t in a.types)):
        return True
    return a.start < b.start < a.end < b.end or b.start < a.start < b.end < a.end


# A region is kept if it is gold, or if all entity types together are more probable than this.
KEPT_ABOVE = 0.05
DECIMALS = 4


@dataclass(frozen=True, eq=False)
class Predictions:
    """A model's probabilities for a split, from which any threshold can be scored.

    Spans count tokens within a sentence; a span's `unit` is its sentence's number.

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
