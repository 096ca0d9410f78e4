"""`deepexhaustive score`."""

from pathlib import Path
from typing import Any

import click

from deepexhaustive.cli import reports
from deepexhaustive.formats.names import ANNOTATED


@click.command()
@click.argument("gold")
@click.argument("predicted")
@click.option("--from", "format", type=click.Choice(ANNOTATED), help="The format of both files.")
@reports.errors_option
@reports.html_option
@reports.json_option
def score(
    gold: str, predicted: str, errors: bool, page: Path | None, as_json: bool, **reading: Any
) -> None:
    """Score any system's predictions against gold mentions.

    A mention is correct if its span and type are exact. The two files must hold the same text,
    but may differ in format, white space and document breaks.

    \b
    Example:
      deepexhaustive score test.conll predicted.jsonl --errors
    """
    from deepexhaustive.formats import read_annotated
    from deepexhaustive.scoring import documents

    report = documents.score(read_annotated(gold, **reading), read_annotated(predicted, **reading))
    reports.show_report(report, as_json=as_json, errors=errors, page=page)
