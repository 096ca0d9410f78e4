"""Write a corpus as the tables use it, so that other systems can be run and tested on it."""

from pathlib import Path

import click

from deepexhaustive import corpora
from deepexhaustive.cli.command import Command
from deepexhaustive.errors import Error, printable
from deepexhaustive.formats.registry import WRITABLE
from deepexhaustive.recipes import RECIPES
from deepexhaustive.runtime.receipts import writing_into
from reproduce.cli.run_source import HELP
from reproduce.runs import catalogue
from reproduce.runs.predictions import write_gold, write_predictions
from reproduce.runs.results import Recorded


@click.command(
    "export", Command, short_help="A corpus and our predictions as files.", context_settings=HELP
)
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
      deepexhaustive compare data/test.jsonl mine.jsonl data/test-tuned-seed1.jsonl
    """
    records = Recorded(recipe).runs(corpus) if recipe else []
    if recipe and not records:
        raise Error(f"no run of the {recipe} recipe on {corpus} is recorded")
    loaded = catalogue.load_corpus(corpus)
    with writing_into(folder) as draft:
        paths = [write_gold(loaded, s, draft / s, format) for s in ("train", "dev", "test")]
        for record in records:
            for split in record.predictions:
                stem = draft / f"{split}-{recipe}-seed{record.seed}"
                paths.append(write_predictions(loaded, split, stem, format, record=record))
    for path in paths:
        click.echo(printable(str(folder / path.name)))


if __name__ == "__main__":
    main()
