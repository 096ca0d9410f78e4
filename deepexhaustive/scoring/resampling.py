"""Choose what the bootstrap draws from a user's gold data, which may hold only one document."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Set
from dataclasses import dataclass

import numpy as np

from deepexhaustive.scoring.alignment import GoldText
from deepexhaustive.scoring.counts import Span
from deepexhaustive.scoring.uncertainty import CONFIDENCE, RESAMPLES

# With fewer parts to draw than this, the bootstrap claims much more certainty than there is.
FEWEST_PARTS = 10
# With fewer than this, it still claims somewhat more.
ENOUGH_PARTS = 30
# Long runs keep most sentences with the neighbours whose mentions they repeat.
MOST_RUNS = 50


@dataclass(frozen=True)
class Resampling:
    """What was drawn: `count` of `unit`, which is "documents", "runs of sentences" or "sentences".

    Only those that hold a gold or a predicted mention count.
    """

    unit: str
    count: int

    def __str__(self) -> str:
        if self.count < FEWEST_PARTS:
            return f"No interval: it takes at least {FEWEST_PARTS} sentences with mentions."
        notes = [f"Interval: from {RESAMPLES:,} bootstrap samples of {self.count:,} {self.unit}."]
        if self.unit != "documents":
            notes.append("With too few documents to draw, it holds for these, not for new ones.")
        if self.count < ENOUGH_PARTS:
            notes.append(f"With fewer than {ENOUGH_PARTS} to draw, it is somewhat too narrow.")
        return " ".join(notes)

    def as_dict(self) -> dict[str, object]:
        return {**vars(self), "samples": RESAMPLES, "confidence": CONFIDENCE}


class Parts:
    """The gold text, cut into the parts that are drawn whole.

    These are its documents, if enough have mentions and none has most of them. Otherwise they
    are runs of neighbouring sentences.
    """

    def __init__(self, text: GoldText, gold: Collection[Span]) -> None:
        # Some formats give each sentence as a record, with the id of its document.
        numbers: dict[str | int, int] = {}
        self.unit, self._starts = "documents", text.document_starts
        self._parts = [numbers.setdefault(d.id or k, k) for k, d in enumerate(text.documents)]
        sizes = Counter(map(self._part, gold))
        if len(sizes) >= FEWEST_PARTS and max(sizes.values()) <= len(gold) / 2:
            return
        starts = sorted({text.whole_sentences(span.start, span.end)[0] for span in gold})
        runs = min(len(starts), MOST_RUNS)
        self.unit = "sentences" if runs == len(starts) else "runs of sentences"
        self._starts = [0, *(starts[k * len(starts) // runs] for k in range(1, runs))]
        self._parts = list(range(len(self._starts)))

    def _part(self, span: Span) -> int:
        return self._parts[bisect_right(self._starts, span.start) - 1]

    def tallies(self, gold: Set[Span], *systems: Set[Span]) -> np.ndarray:
        """(systems, 1, D, 3): each system's tallies, in the D parts that hold any of the spans."""
        columns = [
            Counter(map(self._part, spans))
            for predicted in systems
            for spans in (gold, predicted, gold & predicted)
        ]
        parts = sorted({part for column in columns for part in column})
        counts = np.array([[column[part] for part in parts] for column in columns], dtype=np.int64)
        return counts.reshape(len(systems), 1, 3, len(parts)).swapaxes(2, 3)
