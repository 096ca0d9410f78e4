"""The report's own tables. Its prose is in templates/report.html."""

import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from deepexhaustive.recipes import RECIPES
from deepexhaustive.reports.tables import Table, columns
from deepexhaustive.runs.record import Record
from reproduce.analysis.audit import Audit
from reproduce.analysis.filled_tables import Range
from reproduce.analysis.measures import HEADLINE_ROW, THRESHOLDS, Measure, averaged
from reproduce.analysis.protocols import STANDARD, ScoringProtocol
from reproduce.analysis.table_specs import rows_beyond_the_paper
from reproduce.pages.audit import audit_page, plot
from reproduce.pages.tables import claims_table, from_to, tables_page, triple
from reproduce.pages.template import fill
from reproduce.published import HEADLINE
from reproduce.render.blocks import Block
from reproduce.runs.results import Results


class ListedRun(NamedTuple):
    recipe: str
    experiment: str
    record: Record

    @property
    def minutes(self) -> float:
        return sum(epoch.seconds for epoch in self.record.history) / 60


def report_page(audit: Audit, brief: bool = False) -> list[Block]:
    """A short answer, verdicts, tables, plots, our set-up and, unless `brief`, the audit."""
    tables = [table.fill(audit.results) for table in audit.paper.tables]
    runs = [
        ListedRun(recipe, name, record)
        for recipe in RECIPES
        for name in audit.paper.experiments
        for record in audit.results.runs(name, recipe)
    ]
    return fill(
        "report.html",
        level=1,
        layout=sys.modules[__name__],
        audit=audit,
        brief=brief,
        verdicts=Counter(finding.verdict for table in tables for finding in table.findings),
        claims=claims_table(tables, linked=True),
        tables=tables_page(tables, level=3, alone=False, brief=brief),
        audit_page=[] if brief else audit_page(audit, level=2),
        runs=runs,
        plot=plot,
        THRESHOLDS=THRESHOLDS,
    )


def headline_table(audit: Audit) -> Table:
    """GENIA's test set: the paper, ours, the diagnostic and our own recipes that have runs."""

    def cells(row: Measure, results: Results, protocol: ScoringProtocol = STANDARD) -> list[str]:
        seeds = [row.score(record, protocol) for record in row.runs(results)]
        return [*triple(averaged(seeds)), from_to(Range.of(seeds)), str(len(seeds))]

    diagnostic = cells(HEADLINE_ROW, audit.diagnostic.results, audit.diagnostic.protocol)
    rows = [
        ["The paper, as printed", *triple(HEADLINE), "", ""],
        ["Ours, standard scoring", *cells(HEADLINE_ROW, audit.results)],
        ["Diagnostic (not comparable with other papers)", *diagnostic],
    ]
    for spec in rows_beyond_the_paper(HEADLINE_ROW):
        if spec.measure and spec.measure.runs(audit.results):
            rows.append([spec.name, *cells(spec.measure, audit.results)])
    return Table(columns("GENIA test set", *"PRF", "Range of F", "Seeds"), rows)


def runs_table(runs: Sequence[ListedRun]) -> Table:
    def row(run: ListedRun) -> list[str]:
        recipe, name, record = run
        return [
            name if recipe == "paper" else f"{name}, {recipe}",
            str(record.seed),
            f"{record.best_epoch} of {len(record.history)}",
            f"{run.minutes:.1f}",
            *(f"{Measure(name, split).score(record)['f']:.1f}" for split in ("dev", "test")),
        ]

    headings = columns("Experiment", "Seed", "Epoch kept", "Minutes", "Dev F", "Test F")
    return Table(headings, list(map(row, runs)))


def minutes_by_recipe(runs: Sequence[ListedRun]) -> dict[str, list[float]]:
    minutes = defaultdict(list)
    for run in runs:
        minutes[run.recipe].append(run.minutes)
    return minutes


def machines(runs: Sequence[ListedRun]) -> list[str]:
    """Each distinct set of versions and devices."""
    environments = (run.record.environment.items() for run in runs)
    described = (", ".join(f"{k} {v}" for k, v in e if k != "model_code") for e in environments)
    return list(dict.fromkeys(described))
