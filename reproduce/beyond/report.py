"""The tables of the report and of the audit. Their prose is in `templates/`."""

import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from deepexhaustive.recipes import RECIPES
from deepexhaustive.reports.bootstrap import RESAMPLES
from deepexhaustive.reports.tables import Column, Table, columns
from deepexhaustive.runs.record import Record
from reproduce import paper_table, published
from reproduce.beyond import audit as measured
from reproduce.beyond import diagnostic, pages
from reproduce.beyond.audit import HEADLINE_ROW, Audit
from reproduce.beyond.diagnostic import PROTOCOLS, STANDARD, Protocol
from reproduce.experiment import Experiment
from reproduce.published import HEADLINE, TABLE5, Figures
from reproduce.render import Block, signed
from reproduce.results import SCORES, Range, Results, Row, Scores, averaged


class ListedRun(NamedTuple):
    recipe: str
    experiment: Experiment
    record: Record

    @property
    def name(self) -> str:
        name = self.experiment.name
        return name if self.recipe == "paper" else f"{name}, {self.recipe}"

    @property
    def minutes(self) -> float:
        return sum(epoch.seconds for epoch in self.record.history) / 60


def report_page(audit: Audit, brief: bool = False) -> list[Block]:
    """A summary, the verdicts, tables and plots, our set-up and, unless `brief`, the audit."""
    filled = [table.fill(audit.results) for table in audit.tables]
    blocks = (paper_table.blocks(table, 3, with_claims=False, brief=brief) for table in filled)
    return fill(
        "report.html",
        audit,
        brief=brief,
        verdicts=Counter(finding.verdict for table in filled for finding in table.findings),
        claims=paper_table.claims_table(filled, linked=True),
        tables=[block for table in blocks for block in table],
        audit_page=[] if brief else audit_page(audit, level=2),
        runs=[
            ListedRun(recipe, experiment, record)
            for recipe in RECIPES
            for experiment in audit.experiments
            for record in audit.results.runs(experiment, recipe)
        ],
    )


def audit_page(audit: Audit, level: int = 1, brief: bool = False) -> list[Block]:
    """If `brief`, the tables that repeat the figures of others are left out."""
    title = "Why the published scores differ from ours" if level == 1 else "Audit"
    return fill("audit.html", audit, level, brief=brief, title=title)


def fill(template: str, audit: Audit, level: int = 1, **context: Any) -> list[Block]:
    """A template sees this module as `layout`, and the constants of the modules below."""
    for module in (published, paper_table, diagnostic, measured):
        context |= {name: value for name, value in vars(module).items() if name.isupper()}
    return pages.fill(
        template,
        level,
        audit=audit,
        layout=sys.modules[__name__],
        arithmetic=measured,
        changes=paper_table.departures(audit.results),
        signed=signed,
        RESAMPLES=RESAMPLES,
        **context,
    )


def triple(scores: Figures, decimals: int = 1) -> list[str]:
    """P, R and F as text."""
    return [f"{scores[name]:.{decimals}f}" for name in SCORES]


def plot(name: str, audit: Audit) -> partial[str]:
    """A function of `plots`, which is called only if a format shows it: matplotlib loads slowly."""
    return partial(_draw, name, audit)


def _draw(name: str, audit: Audit, narrow: bool) -> str:
    from reproduce.beyond import plots

    return plots.draw(getattr(plots, name), audit, narrow)


def headline_table(audit: Audit) -> Table:
    """GENIA's test set: the paper, ours, the diagnostic, and our own recipes that have runs."""

    def cells(row: Row, results: Results, protocol: Protocol = STANDARD) -> list[str]:
        seeds = protocol.by_seed(row, results)
        return [*triple(averaged(seeds)), str(Range.of(seeds) or ""), str(len(seeds))]

    diagnosed = cells(HEADLINE_ROW, audit.diagnostic.results, audit.diagnostic.protocol)
    rows = [
        ["The paper, as printed", *triple(HEADLINE), "", ""],
        ["Ours, standard scoring", *cells(HEADLINE_ROW, audit.results)],
        ["Diagnostic (not comparable with other papers)", *diagnosed],
    ]
    for row in paper_table.rows_of_our_recipes(HEADLINE_ROW):
        if audit.results.runs(row.experiment, row.recipe):
            rows.append([row.name, *cells(row, audit.results)])
    return Table(columns("GENIA test set", *"PRF", "Range of F", "Seeds"), rows)


def runs_table(runs: Sequence[ListedRun]) -> Table:
    def row(run: ListedRun) -> list[str]:
        _, experiment, record = run
        scores = (Scores(Row("", experiment, split), [record]) for split in ("dev", "test"))
        return [
            run.name,
            str(record.seed),
            f"{record.best_epoch} of {len(record.history)}",
            f"{run.minutes:.1f}",
            *(f"{each.mean['f']:.1f}" for each in scores),
        ]

    headings = columns("Experiment", "Seed", "Epoch kept", "Minutes", "Dev F", "Test F")
    return Table(headings, list(map(row, runs)))


def parameters_table(runs: Sequence[ListedRun]) -> Table:
    """Each model's trained parameters. Runs of earlier releases may not have recorded them."""
    counts = {run.name: run.record.parameters for run in runs if run.record.parameters}
    parts = {"words": "Words", "characters": "Chars", "lstm": "BiLSTM", "head": "Head"}
    parts["total"] = "Total"
    rows = [[name, *(f"{n.get(part, 0):,}" for part in parts)] for name, n in counts.items()]
    return Table(columns("Experiment", *parts.values()), rows)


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


def summary_table(audit: Audit) -> Table:
    short = audit.diagnostic.training
    fits = [
        ("as in our tables", "standard", audit.standard),
        ("as in our tables", "gold regions", audit.scoring_only),
        (short, "standard", audit.stopping_only),
        (short, "gold regions", audit.diagnosed),
    ]
    rows = [
        [training, scoring, *triple(fit.scores[HEADLINE_ROW]), f"{fit.distance:.1f}"]
        for training, scoring, fit in fits
    ]
    names = columns("Training", "Scoring", text=True)
    return Table(
        [*names, *columns(*"PRF", group="GENIA test"), Column("Distance")],
        [["(the paper)", "", *triple(HEADLINE), ""], *rows],
    )


def candidates_table(audit: Audit) -> Table:
    distances = {(h.frozen, h.epochs, h.protocol): f.distance for h, f in audit.candidates.items()}
    trainings = sorted({key[:2] for key in distances})
    headings = [Column(str(n), "Frozen" if frozen else "Trained") for frozen, n in trainings]
    rows = [[p.name, *(f"{distances[*t, p]:.1f}" for t in trainings)] for p in PROTOCOLS]
    return Table([Column("Protocol"), *headings], rows)


def rows_table(audit: Audit) -> Table:
    rows = [
        [audit.names[row], *triple(audit.published[row]), *triple(ours), *triple(standard)]
        for row, ours in audit.diagnosed.scores.items()
        if (standard := audit.standard.scores.get(row))
    ]
    headings = [Column(x, group) for group in ("Paper", "Diagnostic", "Standard") for x in "PRF"]
    return Table([Column("Row"), *headings], rows)


def ablations_table(audit: Audit) -> Table:
    trained = columns("Gold regions", "Standard", group="Fully trained")
    rows = [[audit.names[row], *map(signed, gaps)] for row, gaps in audit.ablations.items()]
    return Table(columns("Variant", "Paper", "Diagnostic") + trained, rows)


def protocols_table(audit: Audit) -> Table:
    rows = [
        [
            f.protocol.name,
            *triple(f.scores[HEADLINE_ROW]),
            *triple(f.distances),
            f"{f.distance:.1f}",
        ]
        for f in audit.fits
    ]
    scores, distances = (
        columns(*"PRF", group="GENIA test"),
        columns(*"PRF", "all", group="Distance"),
    )
    return Table([Column("Protocol"), *scores, *distances], rows)


def harmonic_table(audit: Audit) -> Table:
    names, printed = audit.names, audit.published
    rows = [
        [names[row], *triple(printed[row]), f"{printed[row]['f'] - excess:.2f}", signed(excess, 2)]
        for row, excess in measured.unexplained_f(printed).items()
    ]
    headings = columns("Row") + columns(*"PRF", group="Paper") + columns("2PR/(P+R)", "Diff.")
    return Table(headings, rows)


def weighted_table() -> Table:
    by_type, by_length = measured.weighted_by_type(), measured.weighted_by_length()
    rows = [
        ["Table 2, as printed", *triple(HEADLINE)],
        ["Table 4's types, weighted", *triple(by_type, 2)],
        ["Table 3's single- and multi-token, weighted", *triple(by_length, 2)],
    ]
    return Table(columns("GENIA test", *"PRF"), rows)


def coverage_table(audit: Audit) -> Table:
    rows = [
        [f"size = {size}", *(f"{x:.1f}" for x in (row["coverage"], row["r"], audit.coverage(size)))]
        for size, row in TABLE5.items()
    ]
    headings = [Column("Region"), *columns("Ratio", "R", group="Paper"), Column("Ratio", "Ours")]
    return Table(headings, rows)
