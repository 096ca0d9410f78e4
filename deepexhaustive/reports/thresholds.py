"""What a model's scores are worth: precision and recall at each threshold, and calibration."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from deepexhaustive.metrics import Counts
from deepexhaustive.reports.tables import Table, counts_table

THRESHOLDS = tuple(k / 20 for k in range(1, 20))
CALIBRATION_BINS = 10

# The score of a predicted mention, and whether the mention is correct.
Outcome = tuple[float, bool]


def calibration_error(scores: Sequence[float], correct: Sequence[bool]) -> float:
    """The expected calibration error, from 0 to 1, of at least one mention.

    Mentions are sorted by score into bins of equal width. The result is the distance between a
    bin's mean score and its precision, averaged with the bins' sizes as weights.
    """
    chances = np.asarray(scores, np.float64)
    bins = np.minimum(chances * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.int64)
    return float(np.abs(np.bincount(bins, chances - np.asarray(correct))).sum() / len(chances))


@dataclass(frozen=True)
class Thresholds:
    """The overall counts that each threshold would give.

    Attributes:
        counts: By threshold, in rising order, including the one in use.
        in_use: The threshold behind the report's other scores. None means the paper's argmax.
        overall: The counts at the threshold in use.
        calibration_error: Of the mentions at the threshold in use, or None if there are none.
    """

    counts: dict[float, Counts]
    in_use: float | None
    overall: Counts
    calibration_error: float | None

    @classmethod
    def of(
        cls,
        gold: int,
        predicted: Sequence[Outcome],
        candidates: Sequence[Outcome],
        in_use: float | None,
    ) -> Self:
        """`predicted` was tagged at the threshold in use, and `candidates` at the lowest one.

        Decoding keeps mentions in the order of their scores, so a higher threshold gives just the
        candidates that reach it.
        """

        def count(outcomes: Sequence[Outcome], lowest: float = 0) -> Counts:
            kept = [is_correct for score, is_correct in outcomes if score >= lowest]
            return Counts(gold, len(kept), sum(kept))

        counts = {threshold: count(candidates, threshold) for threshold in THRESHOLDS}
        if in_use:
            counts[in_use] = count(predicted)
        scores, correct = [score for score, _ in predicted], [right for _, right in predicted]
        error = calibration_error(scores, correct) if predicted else None
        return cls(dict(sorted(counts.items())), in_use, count(predicted), error)

    @property
    def best(self) -> float:
        """The threshold with the highest F. The one in use wins a tie."""
        return max(self.counts, key=lambda t: (self.counts[t].f, t == self.in_use))

    def as_dict(self) -> dict[str, Any]:
        return {
            "threshold": self.in_use,
            "by_threshold": {str(t): counts.as_dict() for t, counts in self.counts.items()},
            "calibration_error": self.calibration_error,
        }

    def table(self) -> Table:
        """Every second threshold, the highest, the best and the one in use."""
        shown = {*THRESHOLDS[1::2], THRESHOLDS[-1], self.best, self.in_use}
        rows = {
            f"{threshold:g} (in use)" if threshold == self.in_use else f"{threshold:g}": counts
            for threshold, counts in self.counts.items()
            if threshold in shown
        }
        if self.in_use is None:
            rows["argmax (in use)"] = self.overall
        return counts_table("Threshold", rows)

    def notes(self) -> list[str]:
        notes = []
        if round(f := self.counts[self.best].f, 2) > round(self.overall.f, 2):
            notes.append(
                f"F is highest at the threshold {self.best:g}, with {f:.2f}. "
                "Choose a threshold on dev data, not on test data."
            )
        if self.calibration_error is not None:
            notes.append(
                f"Expected calibration error: {self.calibration_error:.3f}, "
                f"over {self.overall.predicted:,} predicted mentions."
            )
        return notes
