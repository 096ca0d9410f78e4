"""`deepexhaustive convert`."""

from pathlib import Path
from typing import Any

import click

from deepexhaustive import formats
from deepexhaustive.cli.command import Command
from deepexhaustive.cli.options import reading_options, table_options, types_option
from deepexhaustive.errors import Error
from deepexhaustive.formats.writing import title_of


@click.command(cls=Command)
@click.argument("sources", metavar="IN...", nargs=-1, required=True)
@click.argument("target", metavar="OUT")
@click.option("--from", "from_", type=click.Choice(formats.READABLE), help="IN's format.")
@click.option("--to", type=click.Choice(formats.WRITABLE), help="OUT's format.")
@reading_options
@table_options
@types_option
def convert(
    sources: tuple[str, ...], target: str, from_: str | None, to: str | None, **reading: Any
) -> None:
    """Write a corpus in another format, and say what that left out.

    IN is one or more files or folders, whose formats are detected. OUT's comes from its suffix.
    "-" is standard input or output.

    \b
    Examples:
      deepexhaustive convert corpus.pubtator corpus.jsonl
      deepexhaustive convert brat-folder/ corpus.html
      deepexhaustive convert train.conll - --to brackets
      deepexhaustive convert tagged/ top.csv --to counts --types Gene,Disease
    """
    if len(sources) > 1 and _could_be_an_input(Path(target), list(map(Path, sources))):
        raise Error(
            f"{target}: exists, and looks like one more input; remove it, or name a new OUT"
        )
    documents = formats.stream_corpus(sources, from_, **reading)
    formats.write(documents, target, to, title=title_of(sources))


def _could_be_an_input(target: Path, sources: list[Path]) -> bool:
    """If OUT is forgotten, the last file that `*.conll` or `corpus/*` gives takes its place."""
    if not target.exists():
        return False
    has_their_suffix = target.suffix in {source.suffix for source in sources}
    return has_their_suffix or {*target.parent.glob("[!.]*")} == {*sources, target}
