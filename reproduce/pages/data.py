"""Filled tables for programs: JSON, and CSV with one line a cell."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from reproduce.analysis.comparison import Comparison
from reproduce.render.data import DECIMALS

_KINDS = ("published", "reproduced", "difference", "sd", "diagnostic")
_COLUMNS = ("table", "row", "figure", *_KINDS, "low", "high", "seeds", "signature")


def as_dict(table: Comparison) -> dict[str, Any]:
    rows = [
        {
            "name": row.name,
            **{kind: getattr(row, kind) for kind in _KINDS},
            "interval": row.interval,
            "seeds": row.seeds,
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
        "diagnostic_protocol": table.diagnostic_protocol,
    }


def to_csv(tables: Sequence[Comparison]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_COLUMNS)
    for table in tables:
        for line in _cells(table):
            writer.writerow(round(v, DECIMALS) if isinstance(v, float) else v for v in line)
    return text.getvalue()


def _cells(table: Comparison) -> Iterator[list[object]]:
    for row in table.rows:
        for name in row.published or row.reproduced or ():
            values = [(getattr(row, kind) or {}).get(name) for kind in _KINDS]
            interval = row.interval if name == "f" and row.interval else (None, None)
            yield [table.number, row.name, name, *values, *interval, row.seeds, row.signature]
