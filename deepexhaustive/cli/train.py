"""`deepexhaustive train`."""

from pathlib import Path
from typing import Any

import click

from deepexhaustive.cli import options
from deepexhaustive.formats.names import ANNOTATED
from deepexhaustive.settings import MAX_REGION, RECIPES


@click.command()
@click.argument("data", metavar="TRAIN")
@click.option("--dev", metavar="FILE", help="Picks the best epoch.  [default: a tenth of TRAIN]")
@click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path, file_okay=False),
    help="Where model.safetensors is written.",
)
@click.option("--from", "format", type=click.Choice(ANNOTATED), help="The format of the data.")
@click.option("--recipe", type=click.Choice(RECIPES), help="The settings.  [default: tuned]")
@click.option("--vectors", metavar="FILE", help="word2vec vectors.  [default: bundled, biomedical]")
@click.option("--init", metavar="MODEL", help="Fine-tune this model, on new types and words too.")
@click.option("--seed", type=click.IntRange(min=0), default=1, show_default=True)
@click.option("--epochs", type=click.IntRange(min=1), help="At most this many; raise it to go on.")
@click.option(
    "--region-size",
    type=click.IntRange(1, MAX_REGION),
    help="The longest mention, in tokens; `stats` helps to choose.  [default: 10]",
)
@options.device_option
@options.engine_option
@options.threads_option
def train(**arguments: Any) -> None:
    """Train a model on an annotated corpus. Run again, it resumes.

    \b
    Example:
      deepexhaustive train train.conll --dev dev.conll --out my-model
    """
    from deepexhaustive.model.file import MODEL_NAME
    from deepexhaustive.training import train as training

    training.train(**arguments)
    click.echo(arguments["out"] / MODEL_NAME)
