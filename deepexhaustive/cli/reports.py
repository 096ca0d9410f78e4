"""Print a report of scores, for `score` and `evaluate`."""

import json
from collections.abc import Mapping
from typing import Any

import click

from deepexhaustive import __version__
from deepexhaustive.cli.tables import print_table
from deepexhaustive.documents import Mention
from deepexhaustive.formats.common.display import visible
from deepexhaustive.scoring.counts import Counts
from deepexhaustive.scoring.report import Report

_FIGURES = ("Gold", "Predicted", "Correct", "P", "R", "F")
_LONGEST_ROW = 10


def print_report(report: Report, *, as_json: bool, errors: bool, signature: str = "") -> None:
    """Print the scores, and the list of errors if asked.

    `signature` holds the caller's `key:value|key:value` fields. The gold data's digest and the
    version are added unless it has them.
    """
    fields = [field for field in signature.split("|") if field]
    keys = {field.partition(":")[0] for field in fields}
    fields = [f"data:{report.data}"] * ("data" not in keys) + fields
    signature = "|".join(fields + [f"version:{__version__}"] * ("version" not in keys))
    if as_json:
        click.echo(json.dumps({"signature": signature, **report.as_dict(errors)}, indent=2))
        return
    if errors:
        for error in report.errors:
            sides = (_mention("gold", error.gold), _mention("predicted", error.predicted))
            cells = (f"{error.kind:14}", error.document, *filter(None, sides))
            click.echo("  ".join(map(visible, cells)))
        click.echo()
    print_table(("Type", *_FIGURES), _rows(report.by_type), _rows({"all": report.overall}))
    print_table(("Level", *_FIGURES), _rows(report.by_level))
    print_table(("Tokens", *_FIGURES), _rows(_grouped(report.by_length)))
    print_table(("One boundary", *_FIGURES), _rows(report.by_boundary))
    click.echo("Errors: " + ", ".join(f"{n:,} {kind}" for kind, n in report.error_counts().items()))
    click.echo(f"Signature: {visible(signature)}")


def _rows(groups: Mapping[str, Counts]) -> list[tuple[Any, ...]]:
    return [(name, c.gold, c.predicted, c.correct, c.p, c.r, c.f) for name, c in groups.items()]


def _grouped(by_length: Mapping[int, Counts]) -> dict[str, Counts]:
    rows = {str(length): counts for length, counts in by_length.items() if length <= _LONGEST_ROW}
    longer = [(c.gold, c.predicted, c.correct) for n, c in by_length.items() if n > _LONGEST_ROW]
    if longer:
        rows[f"over {_LONGEST_ROW}"] = Counts(*map(sum, zip(*longer, strict=True)))
    return rows


def _mention(side: str, mention: Mention | None) -> str:
    if mention is None:
        return ""
    return f'{side} {mention.type} {mention.start}-{mention.end} "{mention.text}"'
