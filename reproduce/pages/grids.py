"""Lay out a filled table as a few grids, each narrow enough for a terminal or a page."""

from collections.abc import Sequence

from deepexhaustive.scoring.bootstrap import CONFIDENCE
from reproduce.analysis.claims import Finding
from reproduce.analysis.comparison import Comparison, Range, Row
from reproduce.analysis.measures import SCORES
from reproduce.published import Figures
from reproduce.render.blocks import Grid, under

Cells = dict[str, str]  # a figure's name and its text

INTERVAL = f"{CONFIDENCE}% interval"
_LABELS = {
    "train": "Train",
    "dev": "Dev",
    "test": "Test",
    "coverage": "Ratio",
    "p": "P",
    "r": "R",
    "f": "F",
    "finkel_manning_f": "F&M",
    "interval": f"{CONFIDENCE}% CI",
    "range": "Range",
    "seeds": "Seeds",
    "place": "Ours is",
}


def comparison_grid(table: Comparison) -> Grid:
    """The paper's figures and ours."""
    rows = [(row, {"Paper": _cells(row, row.published), "Ours": _ours(row)}) for row in table.rows]
    return _grid(table, rows)


def details_grid(table: Comparison) -> Grid:
    """The differences, and how far our F moves with the abstracts and the seed."""
    rows = [
        (
            row,
            {
                "Difference": _differences(row, row.difference),
                "Our F": _spread(row),
                "Recorded F": _against_recorded(row),
            },
        )
        for row in table.rows
        if row.reproduced
    ]
    return _grid(table, rows)


def diagnostic_grid(table: Comparison) -> Grid:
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
    return _grid(table, rows)


def findings_grid(findings: Sequence[Finding]) -> Grid:
    headers = under("", "The paper's claim", "Diff.", INTERVAL, "p", "Verdict")
    grid = Grid(headers, [[f.claim, *_evidence(f), f.verdict] for f in findings], (0, 4))
    return grid if any(finding.p_value for finding in findings) else grid.only(0, 1, 2, 4)


def signed(value: float, decimals: int = 1) -> str:
    return f"{value:+,.{decimals}f}" if round(value, decimals) else f"{0:.{decimals}f}"


def triple(scores: Figures, decimals: int = 1) -> list[str]:
    """P, R and F as text."""
    return [f"{scores[name]:.{decimals}f}" for name in SCORES]


def from_to(found: Range | None) -> str:
    return f"{found.low:.1f}–{found.high:.1f}" if found else ""


def _grid(table: Comparison, rows: Sequence[tuple[Row, dict[str, Cells]]]) -> Grid:
    """Each row's cells are by group. A column appears if any row has its figure."""
    used = dict.fromkeys((g, name) for _, groups in rows for g in groups for name in groups[g])
    names = dict.fromkeys([*_LABELS, *(name for _, name in used)])
    groups = rows[0][1] if rows else ()
    columns = [(group, name) for group in groups for name in names if (group, name) in used]
    return Grid(
        [("", table.subject), *((group, _LABELS.get(name, name)) for group, name in columns)],
        [[row.name, *(cells[g].get(name, "") for g, name in columns)] for row, cells in rows],
    )


def _cells(row: Row, figures: Figures | None) -> Cells:
    return {name: f"{value:,.{row.decimals}f}" for name, value in (figures or {}).items()}


def _differences(row: Row, figures: Figures | None) -> Cells:
    return {name: signed(value, row.decimals) for name, value in (figures or {}).items()}


def _ours(row: Row) -> Cells:
    cells = _cells(row, row.reproduced)
    return cells | {name: f"{cells[name]} ± {sd:.1f}" for name, sd in (row.sd or {}).items()}


def _spread(row: Row) -> Cells:
    cells = {"interval": "{:.1f}–{:.1f}".format(*row.interval)} if row.interval else {}
    if row.range and not row.recorded_range:
        cells |= {"range": from_to(row.range), "seeds": str(row.seeds)}
    return cells


def _against_recorded(row: Row) -> Cells:
    if (excess := row.beyond_recorded_range) is None:
        return {}
    place = f"{abs(excess):.1f} {'above' if excess > 0 else 'below'}" if excess else "within"
    return {"range": from_to(row.recorded_range), "place": place}


def _evidence(finding: Finding) -> list[str]:
    if finding.difference is None:
        return ["not run", "", ""]
    p = finding.p_value
    return [
        signed(finding.difference),
        " to ".join(map(signed, finding.interval or ())),
        "" if p is None else "< 0.002" if p < 0.002 else f"{p:.3f}",
    ]
