"""From the probabilities of regions to mentions."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from deepexhaustive.scoring.counts import Span

Overlaps = Literal["any", "nested", "none"]


def decode(
    regions: np.ndarray,
    probabilities: np.ndarray,
    types: Sequence[str],
    threshold: float | None = None,
    overlaps: Overlaps = "any",
) -> dict[Span, float]:
    """Choose mentions, and return each with its probability, by start and outermost first.

    Args:
        regions: (R, 3) integers: sentence, first token, token after the last.
        probabilities: (R, 1 + len(types)) floats. Column 0 is "no entity".
        threshold: The probability that a region's best type needs. With None, it must beat
            "no entity", as in the paper.
        overlaps: Which mentions may share tokens: any, those that nest, or none. Of two that
            may not, the more probable one is kept.
    """
    best = probabilities[:, 1:].max(axis=1)
    chosen = np.flatnonzero(best > probabilities[:, 0] if threshold is None else best >= threshold)
    chosen = chosen[np.argsort(-best[chosen], kind="stable")]
    labels = probabilities[chosen, 1:].argmax(axis=1)
    kept: dict[Span, float] = {}
    covering: dict[tuple[int, int], list[Span]] = {}
    for (unit, start, end), label, score in zip(
        regions[chosen].tolist(), labels.tolist(), best[chosen].tolist(), strict=True
    ):
        span = Span(unit, start, end, types[label])
        if overlaps != "any":
            places = [covering.setdefault((unit, token), []) for token in range(start, end)]
            if any(overlaps == "none" or _cross(span, o) for place in places for o in place):
                continue
            for place in places:
                place.append(span)
        kept[span] = score
    return {span: kept[span] for span in sorted(kept, key=lambda s: (s.unit, s.start, -s.end))}


def _cross(a: Span, b: Span) -> bool:
    return a.start < b.start < a.end < b.end or b.start < a.start < b.end < a.end
