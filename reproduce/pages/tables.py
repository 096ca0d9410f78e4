"""The paper's tables once they are filled in, each laid out as a few that fit a terminal."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence

from deepexhaustive.reports.bootstrap import CONFIDENCE
from deepexhaustive.reports.tables import Column, Link, Table, columns
from reproduce.analysis.claims import TestedClaim
from reproduce.analysis.filled_tables import FilledRow, FilledTable, Range
from reproduce.analysis.measures import SCORES
from reproduce.pages.template import fill
from reproduce.published import Figures
from reproduce.render.blocks import Block, Heading

Cells = dict[str, str]  # a figure's name and its text

INTERVAL = f"{CONFIDENCE}% CI"
_LABELS = {
    "train": "Train",
    "dev": "Dev",
    "test": "Test",
    "coverage": "Ratio",
    "p": "P",
    "r": "R",
    "f": "F",
    "finkel_manning_f": "F&M",
    "interval": INTERVAL,
    "range": "Range",
    "seeds": "Seeds",
    "place": "Ours is",
}


class Verdict(str):
    """A cell that the report colours."""

    def __html__(self) -> str:
        colour = {"holds": "holds", "does not hold": "fails"}.get(self, "open")
        return f'<span class="{colour}">{self}</span>'


def tables_page(
    tables: Sequence[FilledTable], level: int = 2, alone: bool = True, brief: bool = False
) -> list[Block]:
    """Unless `alone`, the claims are left to the report. If `brief`, differences are left out."""
    layout = sys.modules[__name__]
    return fill("tables.html", level, layout=layout, tables=tables, alone=alone, brief=brief)


def scores_table(table: FilledTable, with_intervals: bool = False) -> Table:
    """The paper's figures and ours."""

    def ours(row: FilledRow) -> Cells:
        return _ours(row) | (_interval(row) if with_intervals else {})

    rows = [(row, {"Paper": _cells(row, row.published), "Ours": ours(row)}) for row in table.rows]
    return _table(table, rows)


def differences_table(table: FilledTable) -> Table:
    """The differences, and how far our F moves with the abstracts and the seed."""
    with_range = any(row.range and not row.recorded_range for row in table.rows)
    rows = [
        (
            row,
            {
                "Difference": _differences(row, row.difference),
                "Our F": _interval(row) | (_range(row) if with_range else {}),
                "Recorded F": _against_recorded(row),
            },
        )
        for row in table.rows
        if row.reproduced
    ]
    return _table(table, rows)


def diagnostic_table(table: FilledTable) -> Table:
    rows = [
        (
            row,
            {
                "Paper": _cells(row, {name: row.published[name] for name in SCORES}),
                "Diagnostic": _cells(row, row.diagnostic),
                "Difference": _differences(row, row.less_published(row.diagnostic)),
            },
        )
        for row in table.rows
        if row.published and row.diagnostic
    ]
    return _table(table, rows)


def claims_table(tables: Sequence[FilledTable], linked: bool = False) -> Table:
    """If `linked`, each claim leads to its table."""
    rows = [
        [
            Link(found.claim, f"#{Heading(table.heading).anchor}") if linked else found.claim,
            *_evidence(found),
            Verdict(found.verdict),
        ]
        for table in tables
        for found in table.findings
    ]
    headings = columns("The paper's claim", "Diff.", f"{CONFIDENCE}% interval", "p")
    claims = Table([*headings, Column("Verdict", text=True)], rows)
    return claims if any(row[3] for row in rows) else claims.only(0, 1, 2, 4)


def seeds_by_row(seeds: Mapping[str, int]) -> str:
    """Such as "3 seeds (size = 10: 10 seeds)", which names the rows that differ from most."""
    ((usual, _),) = Counter(seeds.values()).most_common(1)
    others = "; ".join(f"{name}: {counted(n)}" for name, n in seeds.items() if n != usual)
    return f"{counted(usual)} ({others})" if others else counted(usual)


def counted(seeds: int) -> str:
    return "1 seed" if seeds == 1 else f"{seeds} seeds"


def p_value(p: float | None) -> str:
    return "" if p is None else "< 0.002" if p < 0.002 else f"{p:.3f}"


def signed(value: float, decimals: int = 1) -> str:
    return f"{value:+,.{decimals}f}" if round(value, decimals) else f"{0:.{decimals}f}"


def triple(scores: Figures, decimals: int = 1) -> list[str]:
    """P, R and F as text."""
    return [f"{scores[name]:.{decimals}f}" for name in SCORES]


def from_to(found: Range | None) -> str:
    return f"{found.low:.1f}–{found.high:.1f}" if found else ""


def _table(table: FilledTable, rows: Sequence[tuple[FilledRow, dict[str, Cells]]]) -> Table:
    """Each row's cells are by group. A column appears if any row has its figure."""
    used = dict.fromkeys((g, name) for _, groups in rows for g in groups for name in groups[g])
    names = dict.fromkeys([*_LABELS, *(name for _, name in used)])
    groups = rows[0][1] if rows else ()
    shown = [(group, name) for group in groups for name in names if (group, name) in used]
    return Table(
        [Column(table.subject), *(Column(_LABELS.get(name, name), group) for group, name in shown)],
        [[row.name, *(cells[g].get(name, "") for g, name in shown)] for row, cells in rows],
    )


def _cells(row: FilledRow, figures: Figures | None) -> Cells:
    return {name: f"{value:,.{row.decimals}f}" for name, value in (figures or {}).items()}


def _differences(row: FilledRow, figures: Figures | None) -> Cells:
    return {name: signed(value, row.decimals) for name, value in (figures or {}).items()}


def _ours(row: FilledRow) -> Cells:
    cells = _cells(row, row.reproduced)
    return cells | {name: f"{cells[name]} ± {sd:.1f}" for name, sd in (row.sd or {}).items()}


def _interval(row: FilledRow) -> Cells:
    return {"interval": "{:.1f}–{:.1f}".format(*row.interval)} if row.interval else {}


def _range(row: FilledRow) -> Cells:
    return {"range": from_to(row.range) or "–", "seeds": str(row.seeds)}


def _against_recorded(row: FilledRow) -> Cells:
    if (excess := row.beyond_recorded_range) is None:
        return {}
    place = f"{abs(excess):.1f} {'above' if excess > 0 else 'below'}" if excess else "within"
    return {"range": from_to(row.recorded_range), "place": place}


def _evidence(finding: TestedClaim) -> list[str]:
    if finding.difference is None:
        return ["not run", "", ""]
    interval = " to ".join(map(signed, finding.interval or ()))
    return [signed(finding.difference), interval, p_value(finding.p_value)]
