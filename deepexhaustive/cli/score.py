"""`deepexhaustive score`."""

from pathlib import Path
from typing import Any

import click

from deepexhaustive.cli import options, reports
from deepexhaustive.cli.command import Command
from deepexhaustive.cli.options import reading_options
from deepexhaustive.formats.registry import ANNOTATED


@click.command(cls=Command)
@click.argument("files", nargs=-1, required=True, metavar="GOLD... [PREDICTED]")
@click.option("--from", "format", type=click.Choice(ANNOTATED), help="The format of all the files.")
@reading_options
@options.types_option
@reports.errors_option
@reports.html_option
@reports.json_option
def score(
    files: tuple[str, ...],
    types: str | None,
    errors: bool,
    page: Path | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Score any system's predictions against gold mentions.

    A mention is correct if its span and type are exact. The two sides must hold the same text,
    but may differ in format, white space and document breaks.

    GOLD is one or more files or folders. PREDICTED, the last argument, is a file, a folder, or a
    pattern in quotes, such as 'mine/*.conll'.

    Without PREDICTED, GOLD is in conlleval's layout: each row ends in a gold and a predicted tag.

    \b
    Example:
      deepexhaustive score test.conll predicted.jsonl --errors
    """
    from deepexhaustive.formats import read_annotated, read_gold_and_predicted
    from deepexhaustive.reports import scorer

    if len(files) > 1:
        sides = read_annotated(files[:-1], **reading), read_annotated(files[-1], **reading)
    elif reading["format"] in (None, "columns") and not reading["tag_names"]:
        sides = read_gold_and_predicted(files, skip_bad=reading["skip_bad"])
        # Two layers of nested gold mentions look the same, if PREDICTED was only forgotten.
        click.echo("one file: its last two tag columns are taken as gold and predicted", err=True)
    else:
        raise click.UsageError("give PREDICTED too; a single file must be columns of named tags")
    report = scorer.score(*sides, types=types)
    reports.show_report(report, as_json=as_json, errors=errors, page=page)
