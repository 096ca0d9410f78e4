"""What each table of the paper holds, and how records fill it in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import stdev

from deepexhaustive.reports.bootstrap import interval
from deepexhaustive.runs.record import Record
from reproduce.analysis.claims import Testable
from reproduce.analysis.filled_tables import DiagnosticSource, FilledRow, FilledTable, Range
from reproduce.analysis.hypotheses import Diagnostic
from reproduce.analysis.measures import Measure, averaged
from reproduce.published import Figures
from reproduce.runs.experiment import written
from reproduce.runs.results import Results, signature


@dataclass(frozen=True)
class RowSpec:
    """A row to fill. Another system's has no measure, and one that we add has nothing published.

    `more` gives the row's figures other than P, R and F, from its first run.
    """

    name: str
    published: Figures | None
    measure: Measure | None = None
    more: Callable[[Record], Figures] = lambda _: {}
    note: str = ""

    def fill(
        self, results: Results, diagnostic: Diagnostic | None, recorded: Results | None
    ) -> FilledRow:
        if self.measure is None or not (runs := self.measure.runs(results)):
            return FilledRow(self.name, self.published)
        seeds = [self.measure.score(record) for record in runs]
        alike = (
            [r for r in self.measure.runs(recorded) if r.data == runs[0].data] if recorded else []
        )
        return FilledRow(
            self.name,
            self.published,
            averaged(seeds) | self.more(runs[0]),
            signature(runs, self.measure.recipe or results.recipe, results.changes),
            len(seeds),
            averaged(seeds, stdev) if len(seeds) > 1 else None,
            interval(self.measure.tallies(results)),
            Range.of(seeds),
            Range.of([self.measure.score(record) for record in alike]),
            diagnostic.mean(self.measure) if diagnostic and self.published else None,
        )


def rows_beyond_the_paper(measure: Measure) -> list[RowSpec]:
    """The rows for our own recipes, which only the committed records add to the paper's rows."""
    notes = {
        "tuned": "Tuned is our own recipe, with layers and ways of training that the paper lacks.",
        "pretrained": "Pretrained is that recipe with LSTMs that have first read unlabelled text.",
    }
    return [
        RowSpec(
            f"{name.title()} (beyond the paper)", None, replace(measure, recipe=name), note=note
        )
        for name, note in notes.items()
    ]


@dataclass(frozen=True)
class TableSpec:
    """An `ablation` varies parts of the paper's model, so it takes no recipe beyond the paper."""

    number: int
    title: str
    subject: str
    rows: Sequence[RowSpec] = ()
    claims: Sequence[Testable] = ()
    notes: Sequence[str] = ()
    ablation: bool = False

    @property
    def experiments(self) -> list[str]:
        return list(dict.fromkeys(x.measure.experiment for x in self.rows if x.measure))

    @property
    def published(self) -> dict[Measure, Figures]:
        """The published rows that we reproduce."""
        return {x.measure: x.published for x in self.rows if x.measure and x.published}

    def fill(
        self,
        results: Results,
        diagnostic: Diagnostic | None = None,
        recorded: Results | None = None,
    ) -> FilledTable:
        """Fresh `results` are also set beside the range of the `recorded` seeds, if given."""
        runs = self._runs(results)
        specs = [spec for spec in self.rows if spec.published or _worth_adding(spec, results)]
        rows = [spec.fill(results, diagnostic, recorded) for spec in specs]
        notes = [*self.notes, *(spec.note for spec in specs if spec.note), *self._warnings(results)]
        faithful = not departures(results) and all(record.converged for record in runs)
        if self.claims and not faithful:
            notes.append(
                "The paper's claims get a verdict only from its recipe, trained to the end."
            )
        if results.changes and any(row.recorded_range for row in rows):
            notes.append("The recorded seeds were trained without these changes.")
        if diagnostic and runs and not self._runs(diagnostic.results):
            notes.append("The diagnostic has no runs for this table.")
        return FilledTable(
            self.number,
            f"{self.title} ({departures(results)})" if departures(results) else self.title,
            self.subject,
            rows,
            notes,
            signature(runs, results.recipe, results.changes),
            [claim.test(results) for claim in self.claims if faithful],
            self._source(diagnostic) if diagnostic and any(r.diagnostic for r in rows) else None,
        )

    def _runs(self, results: Results) -> list[Record]:
        return [record for name in self.experiments for record in results.runs(name)]

    def _source(self, diagnostic: Diagnostic) -> DiagnosticSource:
        results, runs = diagnostic.results, self._runs(diagnostic.results)
        return DiagnosticSource(
            diagnostic.protocol.name,
            diagnostic.description,
            signature(runs, results.recipe, results.changes),
            len({record.seed for record in runs}),
        )

    def _warnings(self, results: Results) -> list[str]:
        absent = [name for name in self.experiments if not results.runs(name)]
        capped = [
            f"{name} seed {record.seed} (cap {record.settings.epochs})"
            for name in self.experiments
            for record in results.runs(name)
            if not record.converged
        ]
        if capped[1:] and len(capped) == len(self._runs(results)):
            capped = ["every run"]
        lists = {"Not run": absent, "Stopped by the cap on epochs, not by patience": capped}
        return [f"{what}: {', '.join(names)}." for what, names in lists.items() if names]


def departures(results: Results) -> str:
    """How the runs depart from the paper's recipe, in words; empty if they do not."""
    recipe = [] if results.recipe == "paper" else [f"{results.recipe} recipe, beyond the paper"]
    changes = [f"{name} = {written(value)}" for name, value in results.changes.items()]
    return ", ".join([*recipe, *changes])


def _worth_adding(spec: RowSpec, results: Results) -> bool:
    """Whether a row that the paper lacks has runs, and says something that the others do not."""
    return bool(
        spec.measure and spec.measure.recipe != results.recipe and spec.measure.runs(results)
    )


@dataclass(frozen=True)
class Paper:
    """The paper's tables taken together."""

    tables: Sequence[TableSpec]

    @cached_property
    def experiments(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for table in self.tables for name in table.experiments))

    @cached_property
    def published(self) -> dict[Measure, Figures]:
        """Each distinct published row that we reproduce."""
        return {row: figures for table in self.tables for row, figures in table.published.items()}

    @cached_property
    def names(self) -> dict[Measure, str]:
        """The names of those rows. A row that is printed twice is named by its first place."""
        names: dict[Measure, str] = {}
        for table in self.tables:
            for spec in table.rows:
                if spec.measure and spec.published:
                    names.setdefault(spec.measure, f"Table {table.number}, {spec.name}")
        return names
