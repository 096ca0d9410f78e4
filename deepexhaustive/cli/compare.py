"""`deepexhaustive compare`."""

import json
from typing import Any

import click

from deepexhaustive.cli import options, reports
from deepexhaustive.cli.command import Command
from deepexhaustive.cli.options import reading_options
from deepexhaustive.formats.registry import ANNOTATED


@click.command(cls=Command)
@click.argument("gold", nargs=-1, required=True)
@click.argument("a")
@click.argument("b")
@click.option("--from", "format", type=click.Choice(ANNOTATED), help="The format of all the files.")
@reading_options
@options.types_option
@reports.json_option
def compare(
    gold: tuple[str, ...], a: str, b: str, types: str | None, as_json: bool, **reading: Any
) -> None:
    """Test whether two systems' F-scores differ beyond chance.

    A and B are two systems' predictions for the text of GOLD. The result is F of A less F of B,
    overall and by type, with a 95% interval and a two-sided p from a paired bootstrap.

    GOLD is one or more files or folders. A and B are each a file, a folder, or a pattern in
    quotes, such as 'mine/*.conll'.

    \b
    Example:
      deepexhaustive compare test.conll mine.jsonl baseline.jsonl
    """
    from deepexhaustive.formats import read_annotated
    from deepexhaustive.reports import comparison

    sides = (read_annotated(path, **reading) for path in (gold, a, b))
    result = comparison.compare(*sides, types=types)
    if as_json:
        click.echo(json.dumps(result.as_dict(), indent=2))
    else:
        table, notes = comparison.comparison_table(result), comparison.comparison_notes(result)
        reports.print_tables([table], notes)
