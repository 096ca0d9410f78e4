"""Filled tables and the audit for programs: JSON, and CSV with one line for each cell."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from reproduce.analysis.audit import Audit
from reproduce.analysis.distance import Fit
from reproduce.analysis.filled_tables import FilledRow, FilledTable
from reproduce.render.json_csv import to_csv

_KINDS = ("published", "reproduced", "difference", "sd", "diagnostic")
_COLUMNS = ("table", "row", "figure", *_KINDS, "low", "high", "seeds", "signature")


def as_dict(table: FilledTable) -> dict[str, Any]:
    rows = [
        {
            "name": row.name,
            **{kind: getattr(row, kind) for kind in _KINDS},
            "interval": row.interval,
            "seeds": row.seeds,
            "range": row.range and asdict(row.range),
            "recorded_range": row.recorded_range and asdict(row.recorded_range),
            "within_recorded_range": _within(row),
            "signature": row.signature,
        }
        for row in table.rows
    ]
    return {
        "table": table.number,
        "title": table.title,
        "signature": table.signature,
        "rows": rows,
        "claims": [asdict(finding) for finding in table.findings],
        "notes": table.notes,
        "diagnostic_protocol": table.diagnostic and table.diagnostic.protocol,
        "diagnostic": table.diagnostic and asdict(table.diagnostic),
    }


def audit_as_dict(audit: Audit) -> dict[str, Any]:
    """`protocols` rescore the runs of our tables. `candidates` have distances on dev alone."""

    def described(fit: Fit) -> dict[str, Any]:
        names, published = audit.paper.names, audit.paper.published
        return {
            "name": fit.protocol.name,
            "description": fit.protocol.description,
            "distance": fit.distance,
            "rows": [
                {"name": names[row], "published": published[row], "reproduced": ours}
                for row, ours in fit.scores.items()
            ],
        }

    return {
        "signature": audit.signature(audit.results),
        "protocols": [described(fit) for fit in audit.fits],
        "diagnostic": {
            "training": audit.diagnostic.training,
            "signature": audit.signature(audit.diagnostic.results),
            **described(audit.diagnosed),
        },
        "candidates": [
            {
                "epochs": hypothesis.epochs,
                "frozen": hypothesis.frozen,
                "protocol": hypothesis.protocol.name,
                "distance": fit.distance,
            }
            for hypothesis, fit in audit.candidates.items()
        ],
    }


def as_csv(tables: Sequence[FilledTable]) -> str:
    return to_csv([_COLUMNS, *(line for table in tables for line in _cells(table))])


def _within(row: FilledRow) -> bool | None:
    return None if row.recorded_range is None else not row.beyond_recorded_range


def _cells(table: FilledTable) -> Iterator[list[object]]:
    for row in table.rows:
        for name in row.published or row.reproduced or ():
            values = [(getattr(row, kind) or {}).get(name) for kind in _KINDS]
            interval = row.interval if name == "f" and row.interval else (None, None)
            yield [table.number, row.name, name, *values, *interval, row.seeds, row.signature]
