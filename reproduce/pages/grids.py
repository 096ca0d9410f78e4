"""Lay out a filled table: the three sources side by side, or one above the other."""

from collections.abc import Sequence
from dataclasses import replace

from deepexhaustive.scoring.uncertainty import CONFIDENCE
from reproduce.analysis.claims import Finding
from reproduce.analysis.comparison import Comparison, Row
from reproduce.render.blocks import Grid, under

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
    "interval": f"F, {CONFIDENCE}%",
}


def comparison_grid(table: Comparison) -> Grid:
    cells = [_cells(row) for row in table.rows]
    columns = [
        (source, name)
        for source in cells[0]
        for name in _LABELS
        if any(name in row[source] for row in cells)
    ]
    rows = [
        [row.name, *(found[source].get(name, "") for source, name in columns)]
        for row, found in zip(table.rows, cells, strict=True)
    ]
    headers = [("", table.subject), *((source, _LABELS[name]) for source, name in columns)]

    names = [name for name in _LABELS if any(name == used for _, used in columns)]
    stacked = []
    for row, found in zip(table.rows, cells, strict=True):
        for i, source in enumerate(filter(found.get, found)):
            figures = (found[source].get(name, "") for name in names)
            stacked.append(["" if i else row.name, source.lower(), *figures])
    narrow = Grid(under("", table.subject, "", *(_LABELS[n] for n in names)), stacked, (0, 1))
    return Grid(headers, rows, narrow=narrow)


def findings_grid(findings: Sequence[Finding]) -> Grid:
    rows = [[f.claim, *_evidence(f), f.verdict] for f in findings]
    headers = under("", "The paper's claim", "Difference", INTERVAL, "p", "Verdict")

    def only(*columns: int) -> Grid:
        cells = [[row[i] for i in columns] for row in rows]
        return Grid([headers[i] for i in columns], cells, (0, len(columns) - 1))

    paired = any(finding.p_value for finding in findings)
    return replace(only(0, 1, 2, 3, 4) if paired else only(0, 1, 2, 4), narrow=only(0, 1, 4))


def signed(value: float, decimals: int = 1) -> str:
    return f"{value:+,.{decimals}f}" if round(value, decimals) else f"{0:.{decimals}f}"


def _cells(row: Row) -> dict[str, dict[str, str]]:
    """A row's text, by source and figure."""
    paper, ours, diagnostic = (
        {name: f"{value:,.{row.decimals}f}" for name, value in (figures or {}).items()}
        for figures in (row.published, row.reproduced, row.diagnostic)
    )
    for name, deviation in (row.sd or {}).items():
        ours[name] += f" ± {deviation:.1f}"
    if row.interval:
        ours["interval"] = "{:.1f}–{:.1f}".format(*row.interval)
    difference = {name: signed(d, row.decimals) for name, d in (row.difference or {}).items()}
    return {"Paper": paper, "Ours": ours, "Diff.": difference, "Diagnostic": diagnostic}


def _evidence(finding: Finding) -> list[str]:
    if finding.difference is None:
        return ["not run", "", ""]
    p = finding.p_value
    return [
        signed(finding.difference),
        " to ".join(map(signed, finding.interval or ())),
        "" if p is None else "< 0.002" if p < 0.002 else f"{p:.3f}",
    ]
