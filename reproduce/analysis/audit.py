"""The audit's measurements. Each is computed once, when a page first needs it."""

from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from deepexhaustive.errors import Error
from reproduce.analysis.distance import Fit, fit_runs, rank
from reproduce.analysis.hypotheses import (
    DevCounts,
    Diagnostic,
    Hypothesis,
    load_counts,
    rank_hypotheses,
)
from reproduce.analysis.measures import FULL_MODEL, HEADLINE_ROW, Measure, coverage
from reproduce.analysis.protocols import RAISED_THRESHOLD, STANDARD, ScoringProtocol
from reproduce.analysis.table_specs import Paper
from reproduce.runs.results import Results, signature

FAR = 10  # points between one of our figures and the paper's


class Ablation(NamedTuple):
    """A variant's dev F less that of the full model. The last two are of fully trained runs."""

    paper: float
    diagnostic: float
    gold_regions: float
    standard: float


@dataclass
class Audit:
    """`results` are the runs of our tables, and `diagnostic` has the ones that stopped early."""

    paper: Paper
    results: Results
    diagnostic: Diagnostic

    def __post_init__(self) -> None:
        if not HEADLINE_ROW.runs(self.results):
            raise Error("there is no finished run of the full model on GENIA to report on")
        if not HEADLINE_ROW.runs(self.diagnostic.results):
            raise Error("there is no finished run of the diagnostic on GENIA to report on")

    @cached_property
    def fits(self) -> list[Fit]:
        """Our tables' runs under every protocol, nearest first."""
        return rank(self.paper.published, self.results)

    @cached_property
    def standard(self) -> Fit:
        """What our tables report."""
        return self._fit(STANDARD, self.results)

    @cached_property
    def scoring_only(self) -> Fit:
        """Our tables' runs under the diagnostic's protocol."""
        return self._fit(self.diagnostic.protocol, self.results)

    @cached_property
    def stopping_only(self) -> Fit:
        """The diagnostic's runs under standard scoring."""
        return self._fit(STANDARD, self.diagnostic.results)

    @cached_property
    def diagnosed(self) -> Fit:
        """The diagnostic's runs under its protocol."""
        return self._fit(self.diagnostic.protocol, self.diagnostic.results)

    @property
    def raised_threshold(self) -> Fit:
        return next(fit for fit in self.fits if fit.protocol is RAISED_THRESHOLD)

    @property
    def explains_most(self) -> bool:
        """Whether the diagnostic closes more than half the distance from the paper."""
        return self.diagnosed.distance < self.standard.distance / 2

    @property
    def far_figures(self) -> dict[Measure, list[str]]:
        """The rows, furthest first, with the scores of the diagnostic that stay `FAR` away."""
        gaps = sorted(self.diagnosed.gaps.items(), key=lambda item: -max(item[1].values()))
        far = {row: [name for name in gap if gap[name] >= FAR] for row, gap in gaps}
        return {row: names for row, names in far.items() if names}

    @cached_property
    def ablations(self) -> dict[Measure, Ablation]:
        fits = (self.diagnosed, self.scoring_only, self.standard)
        sources = [self.paper.published, *(fit.scores for fit in fits)]
        return {
            row: Ablation(*(scores[row]["f"] - scores[FULL_MODEL]["f"] for scores in sources))
            for row in self.paper.published
            if row.split == "dev" and row != FULL_MODEL and all(row in s for s in sources)
        }

    def worst_ablation(self, *experiments: str) -> Ablation | None:
        """In each column, the lowest of those of these experiments that have been run."""
        found = [gaps for row, gaps in self.ablations.items() if row.experiment in experiments]
        return Ablation(*map(min, zip(*found, strict=True))) if found else None

    def coverage(self, size: int) -> float:
        """The percentage of GENIA's dev mentions that fit in a region of this size."""
        return coverage(FULL_MODEL.runs(self.results)[0].statistics["dev"], size)

    @cached_property
    def candidate_runs(self) -> list[DevCounts]:
        """Always the committed ones."""
        return load_counts()

    @cached_property
    def candidates(self) -> dict[Hypothesis, Fit]:
        return rank_hypotheses(self.paper.published, self.candidate_runs)

    @property
    def other_stops(self) -> dict[Measure, int]:
        """The dev rows that are nearest after another epoch than the best hypothesis's."""
        best = next(iter(self.candidates))
        caps = {
            other.epochs: fit
            for other, fit in self.candidates.items()
            if (other.frozen, other.protocol) == (best.frozen, best.protocol)
        }
        nearest = {
            row: min(caps, key=lambda epochs: fmean(caps[epochs].gaps[row].values()))
            for row in caps[best.epochs].gaps
        }
        return {row: epochs for row, epochs in nearest.items() if epochs != best.epochs}

    def signature(self, results: Results) -> str:
        runs = (record for name in self.paper.experiments for record in results.runs(name))
        return signature(runs, results.recipe, results.changes)

    def _fit(self, protocol: ScoringProtocol, results: Results) -> Fit:
        return fit_runs(protocol, self.paper.published, results)
