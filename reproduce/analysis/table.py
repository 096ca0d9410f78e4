"""A table of scores as the paper has it, and how records fill it in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import stdev

from deepexhaustive.scoring.uncertainty import interval
from deepexhaustive.training.record import Record
from reproduce.analysis.claims import Testable
from reproduce.analysis.comparison import Comparison, Row
from reproduce.analysis.measures import Measure, averaged
from reproduce.analysis.ranking import rank
from reproduce.published import Figures
from reproduce.runs.results import Results, signature


@dataclass(frozen=True)
class Line:
    """A row to fill. Another system's has no measure, and one that we add has nothing published."""

    name: str
    published: Figures | None
    measure: Measure | None = None
    more: Callable[[Record], Figures] = lambda _: {}
    note: str = ""

    def fill(self, results: Results) -> Row:
        if self.measure is None or not (runs := self.measure.runs(results)):
            return Row(self.name, self.published)
        seeds = [self.measure.score(record) for record in runs]
        return Row(
            self.name,
            self.published,
            averaged(seeds) | self.more(runs[0]),
            signature(runs, self.measure.recipe or results.recipe),
            len(seeds),
            averaged(seeds, stdev) if len(seeds) > 1 else None,
            interval(self.measure.tallies(results)),
        )


def tuned_line(measure: Measure) -> Line:
    """The row for our own recipe, which only the committed records add to the paper's rows."""
    note = "Tuned is our own recipe, with layers and ways of training that the paper lacks."
    return Line("Tuned (beyond the paper)", None, replace(measure, recipe="tuned"), note=note)


@dataclass(frozen=True)
class Table:
    """An `ablation` varies the paper's model, so it has no other recipe."""

    number: int
    title: str
    subject: str
    lines: Sequence[Line] = ()
    claims: Sequence[Testable] = ()
    notes: Sequence[str] = ()
    ablation: bool = False

    @property
    def experiments(self) -> list[str]:
        return list(dict.fromkeys(x.measure.experiment for x in self.lines if x.measure))

    @property
    def published(self) -> dict[Measure, Figures]:
        """The published rows that we reproduce."""
        return {x.measure: x.published for x in self.lines if x.measure and x.published}

    def fill(self, results: Results, diagnostic: bool = False) -> Comparison:
        runs = [record for name in self.experiments for record in results.runs(name)]
        lines = [line for line in self.lines if line.published or _worth_adding(line, results)]
        rows = [line.fill(results) for line in lines]
        faithful = results.recipe == "paper"
        comparison = Comparison(
            self.number,
            self.title if faithful else f"{self.title} ({results.recipe} recipe, beyond the paper)",
            self.subject,
            rows,
            [*self.notes, *(line.note for line in lines if line.note), *self._warnings(results)],
            signature(runs, results.recipe),
            [claim.test(results) for claim in self.claims if faithful],
        )
        if not (diagnostic and (fits := rank(self.published, results))):
            return comparison
        best = fits[0]
        rows = [
            replace(row, diagnostic=best.scores.get(line.measure) if line.measure else None)
            for line, row in zip(lines, rows, strict=True)
        ]
        return replace(comparison, rows=rows, diagnostic_protocol=best.protocol.name)

    def _warnings(self, results: Results) -> list[str]:
        absent = [name for name in self.experiments if not results.runs(name)]
        capped = [
            f"{name} seed {record.seed} (cap {record.settings.epochs})"
            for name in self.experiments
            for record in results.runs(name)
            if not record.converged
        ]
        lists = {"Not run": absent, "Stopped by the cap on epochs, not by patience": capped}
        return [f"{what}: {', '.join(names)}." for what, names in lists.items() if names]


def _worth_adding(line: Line, results: Results) -> bool:
    """Whether a row that the paper lacks has runs, and says something that the others do not."""
    return bool(
        line.measure and line.measure.recipe != results.recipe and line.measure.runs(results)
    )
