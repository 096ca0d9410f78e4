"""`deepexhaustive pack`."""

from pathlib import Path

import click

from deepexhaustive.cli.command import Command
from deepexhaustive.errors import printable


@click.command(cls=Command)
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write.",
)
@click.argument("model")
def pack(model: str, out: Path) -> None:
    """Copy a model with its transformer and vectors, so that it needs no network.

    MODEL is a file or a training folder. The new folder works as --model on any machine.

    \b
    Example:
      deepexhaustive pack my-model --out my-model-offline
    """
    from deepexhaustive.runs import packing
    from deepexhaustive.runs.headers import locate_model

    packing.pack(locate_model(model), out)
    size = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
    click.echo(printable(f"{out}: {size / 1e6:,.0f} MB, and needs no other file"))
