"""Score a part of a run's predictions: all mentions, one type or one level."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from statistics import fmean
from typing import Any

import numpy as np

from deepexhaustive.decoding import KEPT_ABOVE
from deepexhaustive.metrics import Counts, compared_by_level
from deepexhaustive.reports.bootstrap import tally
from deepexhaustive.runs.record import Record
from deepexhaustive.settings import Overlaps
from reproduce.analysis.protocols import STANDARD, Output, ScoringProtocol, Sides
from reproduce.published import OVERALL, Figures
from reproduce.runs.results import Results

SCORE_NAMES = {"p": "precision", "r": "recall", "f": "F"}
SCORES = tuple(SCORE_NAMES)
# Those of a curve of precision against recall. Records keep no less probable regions.
THRESHOLDS = (*np.arange(KEPT_ABOVE, 0.96, 0.05).tolist(), 0.98)


@dataclass(frozen=True)
class Measure:
    """Selects what a row scores: an experiment, a split, and perhaps one type or level.

    Left at None, `recipe` is that of the results, and `overlaps` the run's own, or "none" for a
    flat corpus.
    """

    experiment: str
    split: str
    type: str | None = None
    level: str | None = None
    overlaps: Overlaps | None = None
    recipe: str | None = None

    def runs(self, results: Results) -> list[Record]:
        return results.runs(self.experiment, self.recipe)

    def score(self, record: Record, protocol: ScoringProtocol = STANDARD) -> Figures:
        """One seed's P, R and F."""
        return protocol.score(self.count(record, protocol))

    def count(self, record: Record, protocol: ScoringProtocol = STANDARD) -> list[Counts]:
        return protocol.count(*self._sides(record, protocol))

    def mean(self, results: Results, protocol: ScoringProtocol = STANDARD) -> Figures:
        """P, R and F, each averaged over the seeds."""
        return averaged([self.score(record, protocol) for record in self.runs(results)])

    def tallies(self, results: Results) -> np.ndarray:
        """(seeds, abstracts, 3) integers for the bootstrap, under standard scoring."""
        return np.stack(
            [
                tally(*self._sides(record, STANDARD), record.predictions[self.split].documents)
                for record in self.runs(results)
            ]
        )

    def _sides(self, record: Record, protocol: ScoringProtocol) -> Sides:
        settings = replace(record.settings, overlaps=self.overlaps or record.overlaps)
        recall = OVERALL.get((self.experiment, self.split), {}).get("r")
        output = Output(record.predictions[self.split], settings, recall)
        if self.level:
            return _levels(protocol.select, output)[self.level]
        gold, predicted = _selected(protocol.select, output)
        if self.type:
            gold, predicted = (
                {s for s in side if s.type == self.type} for side in (gold, predicted)
            )
        return gold, predicted


HEADLINE_ROW = Measure("genia", "test")
FULL_MODEL = Measure("genia", "dev")  # what the ablations are compared with
REGION_SIZES = {
    3: Measure("region-3", "dev"),
    6: Measure("region-6", "dev"),
    8: Measure("region-8", "dev"),
    10: FULL_MODEL,
}


def averaged(seeds: Sequence[Figures], how: Callable[[list[float]], float] = fmean) -> Figures:
    return {name: how([figures[name] for figures in seeds]) for name in seeds[0]}


def coverage(statistics: dict[str, Any], size: int) -> float:
    """The percentage of a split's mentions that are at most `size` tokens long."""
    return 100 * sum(statistics["lengths"][:size]) / statistics["mentions"]


@lru_cache(maxsize=256)
def _selected(select: Callable[[Output], Sides], output: Output) -> Sides:
    return select(output)


@lru_cache(maxsize=64)
def _levels(select: Callable[[Output], Sides], output: Output) -> dict[str, Sides]:
    return compared_by_level(*_selected(select, output))
