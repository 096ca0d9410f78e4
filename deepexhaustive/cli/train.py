"""`deepexhaustive train`."""

from pathlib import Path
from typing import Any

import click

from deepexhaustive.cli import options
from deepexhaustive.cli.command import Command
from deepexhaustive.cli.options import reading_options
from deepexhaustive.errors import Error, printable
from deepexhaustive.formats.registry import ANNOTATED
from deepexhaustive.settings import MAX_REGION


@click.command(cls=Command)
@click.argument("data", metavar="TRAIN...", nargs=-1, required=True)
@click.option(
    "--dev",
    metavar="FILE",
    multiple=True,
    help="Chooses the epoch and calibrates the scores. Repeat it for more files.  "
    "[default: a tenth of TRAIN, or cross-validation if TRAIN is small]",
)
@click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path, file_okay=False),
    help="Where model.safetensors is written.",
)
@click.option("--from", "format", type=click.Choice(ANNOTATED), help="The format of the data.")
@reading_options
@click.option(
    "--recipe", type=options.RecipeChoice(), help="The settings.  [default: the best for the data]"
)
@options.set_option
@click.option("--vectors", metavar="FILE|none", help="word2vec vectors.  [default: the recipe's]")
@click.option(
    "--language", metavar="CODE", help="The text's language, such as de.  [default: detected]"
)
@click.option("--init", metavar="MODEL", help="Fine-tune this model, on new types and words too.")
@click.option(
    "--transformer",
    metavar="NAME|FOLDER",
    help="Train over this BERT or related model, from the Hugging Face hub or a folder.",
)
@options.types_option
@click.option(
    "--marks",
    multiple=True,
    metavar="FILE=TYPES|all",
    help="The types that a file or folder annotates, as in a.conll=Gene,Disease or a.conll=all. "
    "Repeat it for more.  [default: inferred from the data]",
)
@click.option("--seed", type=click.IntRange(min=0), default=1, show_default=True)
@click.option(
    "--epochs", type=click.IntRange(min=1), help="At most this many; raise it to continue."
)
@click.option(
    "--region-size",
    type=click.IntRange(1, MAX_REGION),
    help="The longest mention, in tokens; `stats` helps to choose.  [default: by the data]",
)
@options.retrain_option
@options.device_option
@options.engine_option
@options.threads_option
def train(dev: tuple[str, ...], marks: tuple[str, ...], **arguments: Any) -> None:
    """Train a model on annotated files or folders. If interrupted, run it again to resume.

    \b
    Examples:
      deepexhaustive train train.conll --dev dev.conll --out my-model
      deepexhaustive train old.conll new/ --set lstm_units=300 --out wider
    """
    from deepexhaustive.own_data import train as api
    from deepexhaustive.runs.headers import MODEL_NAME

    if marks != ("all",) and not all("=" in each for each in marks):
        raise Error("--marks reads FILE=TYPES, as in a.conll=Gene,Disease, or is all")
    stated = (
        "all"
        if marks == ("all",)
        else {each.rpartition("=")[0]: each.rpartition("=")[2] for each in marks}
    )
    if isinstance(stated, dict) and len(stated) < len(set(marks)):
        raise Error(
            "--marks names a file twice; give its types together, as in a.conll=Gene,Disease"
        )
    api.train(dev=dev or None, marks=stated, **arguments)
    click.echo(printable(str(arguments["out"] / MODEL_NAME)))
