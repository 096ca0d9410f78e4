"""`deepexhaustive pretrain`."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from deepexhaustive.cli import options
from deepexhaustive.cli.command import Command
from deepexhaustive.errors import printable
from deepexhaustive.formats.registry import READABLE
from deepexhaustive.text.languages import DEFAULT_LANGUAGE

log = logging.getLogger(__name__)


@click.command(cls=Command)
@click.argument(
    "texts", nargs=-1, required=True, type=click.Path(exists=True, allow_dash=True, path_type=Path)
)
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the encoder and its checkpoint.",
)
@click.option("--from", "format", type=click.Choice(READABLE), help="The format of the input.")
@click.option(
    "--recipe",
    type=options.RecipeChoice(),
    default="tuned",
    show_default=True,
    help="The encoder's sizes, and the settings of taggers that start from it.",
)
@options.set_option
@click.option(
    "--vectors", metavar="FILE|none", help="word2vec vectors.  [default: bundled, biomedical]"
)
@click.option(
    "--language",
    metavar="CODE",
    default=DEFAULT_LANGUAGE,
    show_default=True,
    help="For splitting sentences.",
)
@click.option(
    "--passes", type=click.IntRange(1, 1000), default=1, show_default=True, help="Over the text."
)
@click.option("--seed", type=click.IntRange(min=0), default=1, show_default=True)
@options.retrain_option
@options.device_option
@options.engine_option
@options.threads_option
def pretrain(
    texts: tuple[Path, ...],
    out: Path,
    format: str | None,
    recipe: str,
    settings: dict[str, Any],
    vectors: str | None,
    language: str,
    passes: int,
    seed: int,
    device: str,
    **how: Any,
) -> None:
    """Pretrain an encoder on text without labels. Run again, it resumes.

    Each of TEXTS is plain text or a corpus in any format that can be read. `train --init` starts
    from the encoder.

    \b
    Example:
      deepexhaustive pretrain abstracts.txt.gz --out my-encoder
      deepexhaustive train train.conll --init my-encoder --out my-model
    """
    from deepexhaustive.devices import choose_device
    from deepexhaustive.formats import stream
    from deepexhaustive.recipes import load_recipe
    from deepexhaustive.runs.headers import MODEL_NAME
    from deepexhaustive.runs.pretraining import PretrainingJob, UnlabelledText
    from deepexhaustive.runs.run import RunOptions, run
    from deepexhaustive.text.languages import checked_language
    from deepexhaustive.vectors.loading import BUNDLED

    chosen, device = load_recipe(recipe, **settings), choose_device(device)
    chosen = replace(chosen, vectors=vectors or chosen.vectors)
    documents = (document for path in texts for document in stream(path, format))
    text = UnlabelledText.from_documents(documents, checked_language(language), passes)
    job = PretrainingJob.of(text, chosen, seed)
    counts = f"{len(text.tokens):,} tokens in {len(text):,} sentences"
    log.info("%s; vectors: %s", counts, job.encoder.resources["vectors"])
    run(job, out, RunOptions(device, embed_vectors=chosen.vectors not in BUNDLED, **how))
    click.echo(printable(str(out / MODEL_NAME)))
