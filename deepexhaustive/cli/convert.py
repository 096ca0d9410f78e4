"""`deepexhaustive convert`."""

from typing import Any

import click

from deepexhaustive import formats
from deepexhaustive.cli.reading_options import reading_options, table_options


@click.command()
@click.argument("source", metavar="IN")
@click.argument("target", metavar="OUT")
@click.option("--from", "from_", type=click.Choice(formats.READABLE), help="IN's format.")
@click.option("--to", type=click.Choice(formats.WRITABLE), help="OUT's format.")
@reading_options
@table_options
def convert(source: str, target: str, from_: str | None, to: str | None, **reading: Any) -> None:
    """Write a corpus in another format, and say what that left out.

    IN's format is recognised, and OUT's comes from its suffix. "-" is standard input or output.

    \b
    Examples:
      deepexhaustive convert corpus.pubtator corpus.jsonl
      deepexhaustive convert brat-folder/ corpus.html
      deepexhaustive convert train.conll - --to brackets
    """
    formats.write(formats.stream_corpus(source, from_, **reading), target, to)
