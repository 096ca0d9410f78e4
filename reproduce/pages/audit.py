"""The audit's tables. Its prose is in templates/audit.html."""

import sys
from functools import partial

from deepexhaustive.reports.tables import Column, Table, columns
from reproduce.analysis import arithmetic
from reproduce.analysis.audit import FAR, Audit
from reproduce.analysis.hypotheses import EPOCH_CAPS, FREEZING
from reproduce.analysis.measures import HEADLINE_ROW, SCORE_NAMES
from reproduce.analysis.protocols import PROTOCOLS
from reproduce.pages.tables import signed, triple
from reproduce.pages.template import fill
from reproduce.published import HEADLINE, TABLE5
from reproduce.render.blocks import Block


def audit_page(audit: Audit, level: int = 1, brief: bool = False) -> list[Block]:
    return fill(
        "audit.html",
        level,
        layout=sys.modules[__name__],
        audit=audit,
        brief=brief,
        title="Why the published scores differ from ours" if level == 1 else "Audit",
        arithmetic=arithmetic,
        signed=signed,
        triple=triple,
        EPOCH_CAPS=EPOCH_CAPS,
        FAR=FAR,
        FREEZING=FREEZING,
        PROTOCOLS=PROTOCOLS,
        SCORE_NAMES=SCORE_NAMES,
    )


def plot(name: str, audit: Audit) -> partial[str]:
    """A function of pages/plots.py, put off until a format shows it: matplotlib loads slowly."""
    return partial(_draw, name, audit)


def _draw(name: str, audit: Audit, narrow: bool) -> str:
    from reproduce.pages import plots

    return plots.draw(getattr(plots, name), audit, narrow)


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
    paper = audit.paper
    rows = [
        [paper.names[row], *triple(paper.published[row]), *triple(ours), *triple(standard)]
        for row, ours in audit.diagnosed.scores.items()
        if (standard := audit.standard.scores.get(row))
    ]
    headings = [Column(x, group) for group in ("Paper", "Diagnostic", "Standard") for x in "PRF"]
    return Table([Column("Row"), *headings], rows)


def ablations_table(audit: Audit) -> Table:
    trained = columns("gold regions", "standard", group="Fully trained,")
    rows = [[audit.paper.names[row], *map(signed, gaps)] for row, gaps in audit.ablations.items()]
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
    names, printed = audit.paper.names, audit.paper.published
    rows = [
        [names[row], *triple(printed[row]), f"{printed[row]['f'] - excess:.2f}", signed(excess, 2)]
        for row, excess in arithmetic.unexplained_f(printed).items()
    ]
    headings = columns("Row") + columns(*"PRF", group="Paper") + columns("2PR/(P+R)", "Diff.")
    return Table(headings, rows)


def weighted_table() -> Table:
    by_type, by_length = arithmetic.weighted_by_type(), arithmetic.weighted_by_length()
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
