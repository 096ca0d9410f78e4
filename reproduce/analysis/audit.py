"""The audit's measurements. Each is computed once, when a page first needs it."""

from dataclasses import dataclass
from functools import cached_property

from deepexhaustive.errors import Error
from reproduce.analysis.diagnostic import Diagnostic
from reproduce.analysis.measures import HEADLINE_ROW
from reproduce.analysis.paper import Paper
from reproduce.analysis.protocols import STANDARD, Protocol
from reproduce.analysis.ranking import Fit, fit_runs, rank
from reproduce.analysis.reading import DevCounts, Reading, load_counts, rank_readings
from reproduce.runs.results import Results, signature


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
    def reading(self) -> Fit:
        """The diagnostic's runs under its protocol."""
        return self._fit(self.diagnostic.protocol, self.diagnostic.results)

    @cached_property
    def candidate_runs(self) -> list[DevCounts]:
        """Always the committed ones."""
        return load_counts()

    @cached_property
    def candidates(self) -> dict[Reading, Fit]:
        return rank_readings(self.paper.published, self.candidate_runs)

    def signature(self, results: Results) -> str:
        runs = (record for name in self.paper.experiments for record in results.runs(name))
        return signature(runs, results.recipe, results.changes)

    def _fit(self, protocol: Protocol, results: Results) -> Fit:
        return fit_runs(protocol, self.paper.published, results)
