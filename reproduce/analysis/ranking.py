"""Rank the scoring protocols by how near they bring our predictions to the published cells."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from reproduce.analysis.measures import SCORES, Measure, averaged
from reproduce.analysis.protocols import PROTOCOLS, Protocol
from reproduce.published import Figures
from reproduce.runs.results import Results


@dataclass(frozen=True)
class Fit:
    """Our scores under a protocol, and their mean absolute distance from the published ones."""

    protocol: Protocol
    scores: dict[Measure, Figures]
    distances: Figures

    @property
    def distance(self) -> float:
        return sum(self.distances.values()) / len(self.distances)


def rank(published: Mapping[Measure, Figures], results: Results) -> list[Fit]:
    """Every protocol, nearest first, over the rows that have been run; nothing if none has."""
    rows = [measure for measure in published if measure.runs(results)]
    fits = []
    for protocol in PROTOCOLS if rows else ():
        scores = {row: row.mean(results, protocol) for row in rows}
        gaps = [{k: abs(scores[row][k] - published[row][k]) for k in SCORES} for row in rows]
        fits.append(Fit(protocol, scores, averaged(gaps)))
    return sorted(fits, key=lambda fit: fit.distance)


def fit_of(protocol: Protocol, fits: Iterable[Fit]) -> Fit:
    return next(fit for fit in fits if fit.protocol is protocol)
