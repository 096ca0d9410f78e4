"""Write a corpus as the tables use it, so that other systems can be run and tested on it."""

from pathlib import Path

import click

from deepexhaustive import corpora
from deepexhaustive.errors import printable
from deepexhaustive.formats.registry import WRITABLE
from deepexhaustive.recipes import RECIPES
from reproduce.beyond.export import export_corpus
from reproduce.command import command


@command("export", short_help="A corpus and our predictions as files.")
@click.argument("corpus", type=click.Choice(list(corpora.MODULES), case_sensitive=False))
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--to",
    "format",
    type=click.Choice(WRITABLE),
    default="jsonl",
    show_default=True,
    help="The files' format.",
)
@click.option(
    "--predictions",
    "recipe",
    type=click.Choice(RECIPES),
    help="Also write this recipe's recorded predictions for dev and test, one file for each seed.",
)
def main(corpus: str, folder: Path, format: str, recipe: str | None) -> None:
    """Write the sentences, tokens and mentions of a corpus into DIR, as train, dev and test.

    \b
    Example:
      python -m reproduce export genia data --predictions tuned
      deepexhaustive compare data/test.jsonl mine.jsonl 'data/test-tuned-seed*.jsonl'
    """
    for path in export_corpus(corpus, folder, format, recipe):
        click.echo(printable(str(path)))


if __name__ == "__main__":
    main()
