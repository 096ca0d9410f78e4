"""`deepexhaustive vectors`."""

from pathlib import Path

import click

from deepexhaustive.cli.command import Command
from deepexhaustive.errors import printable
from deepexhaustive.formats.registry import READABLE

_FILE = click.Path(exists=True, allow_dash=True, path_type=Path)
_COUNT = click.IntRange(min=1)


@click.command(cls=Command, context_settings={"show_default": True})
@click.argument("texts", nargs=-1, required=True, type=_FILE)
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .safetensors file (8 bits per value), a .bin file (word2vec), or text.",
)
@click.option("--from", "format", type=click.Choice(READABLE), help="The format of the input.")
@click.option("--keep", multiple=True, type=_FILE, help="More text, whose rare words are kept too.")
@click.option("--max-words", type=_COUNT, default=56_000, help="The size of the vocabulary.")
@click.option("--min-count", type=_COUNT, default=5, help="Leave out rarer words.")
@click.option("--passes", type=_COUNT, default=5, help="Passes over the text.")
@click.option("--window", type=_COUNT, default=5, help="Words of context on each side.")
@click.option("--subwords", is_flag=True, help="Share character n-grams, as fastText does.")
def vectors(
    texts: tuple[Path, ...],
    out: Path,
    format: str | None,
    keep: tuple[Path, ...],
    max_words: int,
    min_count: int,
    passes: int,
    window: int,
    subwords: bool,
) -> None:
    """Train 200-dimensional word2vec vectors on TEXTS.

    Each is plain text or a corpus in any format that can be read, such as a brat folder.

    \b
    Example:
      deepexhaustive vectors abstracts.txt.gz --out my-vectors.safetensors
    """
    from deepexhaustive.runtime.files import compression
    from deepexhaustive.vectors.training import read_lines, train_vectors, write_vectors

    if compression(out):
        raise click.BadParameter("vectors are written uncompressed", param_hint="--out")
    out.parent.mkdir(parents=True, exist_ok=True)
    trained = train_vectors(
        read_lines(texts, format),
        read_lines(keep, format),
        max_words=max_words,
        min_count=min_count,
        passes=passes,
        window=window,
        subwords=subwords,
    )
    write_vectors(trained, out)
    click.echo(printable(f"{out}: {len(trained):,} words"))
