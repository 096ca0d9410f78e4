"""Put the paper's conclusions to the test."""

from dataclasses import dataclass
from typing import Protocol

from deepexhaustive.reports.bootstrap import interval, paired_test
from reproduce.analysis.measures import Measure
from reproduce.runs.results import Results

# Points by which "reaches" and "is no worse" may fall short.
MARGIN = 1.0


@dataclass(frozen=True)
class TestedClaim:
    """A difference in points, which is None without the runs. Paired tests have a p-value."""

    claim: str
    verdict: str
    difference: float | None = None
    interval: tuple[float, float] | None = None
    p_value: float | None = None


class Testable(Protocol):
    def test(self, results: Results) -> TestedClaim: ...


@dataclass(frozen=True)
class Claim:
    """`subject` scores above `rival`, which is ours or a published F, less a margin."""

    text: str
    subject: Measure
    rival: Measure | float
    margin: float = 0.0

    def test(self, results: Results) -> TestedClaim:
        ours = [side for side in (self.subject, self.rival) if isinstance(side, Measure)]
        if not all(side.runs(results) for side in ours):
            return TestedClaim(self.text, "cannot tell")
        tallies = self.subject.tallies(results)
        if isinstance(self.rival, Measure):
            paired = paired_test(tallies, self.rival.tallies(results))
            return self._finding(paired.value, paired.low, paired.high, paired.p_value)
        low, high = interval(tallies)
        difference = self.subject.mean(results)["f"] - self.rival
        return self._finding(difference, low - self.rival, high - self.rival, None)

    def _finding(self, value: float, low: float, high: float, p_value: float | None) -> TestedClaim:
        return TestedClaim(self.text, verdict(low, high, self.margin), value, (low, high), p_value)


def verdict(low: float, high: float, margin: float) -> str:
    """On a claim that a difference with this interval is above `-margin`."""
    if low > -margin:
        return "holds"
    return "does not hold" if high < -margin else "cannot tell"
