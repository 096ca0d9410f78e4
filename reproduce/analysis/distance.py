"""The distance between our scores and the published ones, under each scoring protocol."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

from reproduce.analysis.measures import SCORES, Measure, averaged
from reproduce.analysis.protocols import PROTOCOLS, ScoringProtocol
from reproduce.published import Figures
from reproduce.runs.results import Results


@dataclass(frozen=True)
class Fit:
    """Our scores under a protocol, and for each row the points between them and the paper's."""

    protocol: ScoringProtocol
    scores: dict[Measure, Figures]
    gaps: dict[Measure, Figures]

    @property
    def distances(self) -> Figures:
        """The mean gap in each of P, R and F."""
        return averaged(list(self.gaps.values()))

    @property
    def distance(self) -> float:
        """The mean gap over all cells."""
        return fmean(self.distances.values())

    def on(self, split: str) -> "Fit":
        """The same for the rows of the dev or the test tables alone."""
        scores = {row: figures for row, figures in self.scores.items() if row.split == split}
        return Fit(self.protocol, scores, {row: self.gaps[row] for row in scores})


def fit(
    protocol: ScoringProtocol, scores: dict[Measure, Figures], published: Mapping[Measure, Figures]
) -> Fit:
    gaps = {row: {k: abs(scores[row][k] - published[row][k]) for k in SCORES} for row in scores}
    return Fit(protocol, scores, gaps)


def fit_runs(
    protocol: ScoringProtocol, published: Mapping[Measure, Figures], results: Results
) -> Fit:
    """Over the published rows that have been run."""
    scores = {row: row.mean(results, protocol) for row in published if row.runs(results)}
    return fit(protocol, scores, published)


def rank(published: Mapping[Measure, Figures], results: Results) -> list[Fit]:
    """Every protocol, nearest first; nothing if no published row has been run."""
    fits = (fit_runs(protocol, published, results) for protocol in PROTOCOLS)
    return sorted((found for found in fits if found.scores), key=lambda found: found.distance)
