"""`deepexhaustive tag`."""

import sys
from pathlib import Path
from typing import Any

import click

from deepexhaustive.cli import options
from deepexhaustive.errors import Error
from deepexhaustive.formats.names import READABLE, WRITABLE


@click.command()
@click.argument("files", nargs=-1, type=click.Path(path_type=Path, allow_dash=True))
@options.model_option
@click.option("--from", "source_format", type=click.Choice(READABLE), help="The input's format.")
@click.option(
    "--to",
    "format",
    type=click.Choice(WRITABLE),
    help="The output's format.  [default: brackets on a terminal, otherwise jsonl]",
)
@click.option("--lines", is_flag=True, help="Take each line as one sentence and one document.")
@click.option(
    "--language",
    metavar="CODE",
    help="Split sentences by this language's rules, such as de.  [default: the model's own]",
)
@options.threshold_option
@options.flat_option
@click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    help="Write DIRECTORY/<input name>.<format> for each file, skipping those already done.",
)
@click.option(
    "--jobs", type=click.IntRange(min=1), help="Processes for --out.  [default: one for each core]"
)
@options.scheduler_option
@options.device_option
@options.engine_option
@options.threads_option
def tag(
    files: tuple[Path, ...],
    model: Path | None,
    source_format: str | None,
    format: str | None,
    lines: bool,
    language: str | None,
    flat: bool,
    out: Path | None,
    jobs: int | None,
    scheduler: str | None,
    **others: Any,
) -> None:
    """Find the mentions in FILES, or in standard input.

    Offsets count the characters of the untouched text. Mentions may nest but never cross.

    \b
    Examples:
      echo "IL-2 gene expression in human T cells" | deepexhaustive tag
      deepexhaustive tag paper.txt --model my-model --to html > paper.html
      deepexhaustive tag pubmed*.xml.gz --out tagged --jobs 8
    """
    from deepexhaustive.inference.many_files import tag_files
    from deepexhaustive.inference.task import STANDARD_STREAM, TaggingTask, tag_into
    from deepexhaustive.model.file import locate_model
    from deepexhaustive.text.languages import checked_language

    if lines and source_format not in (None, "lines", "text"):
        raise Error(f"--lines reads plain text, not {source_format}")
    if not out and (jobs or scheduler or format == "brat"):
        raise Error("--jobs, --scheduler and --to brat need --out")
    task = TaggingTask(
        model=locate_model(model),
        source_format="lines" if lines else source_format,
        format=format or ("brackets" if not out and sys.stdout.isatty() else "jsonl"),
        overlaps="none" if flat else "nested",
        language=None if language is None else checked_language(language),
        **others,
    )
    if out:
        tag_files(task, files or [STANDARD_STREAM], out, jobs, scheduler)
    else:
        tag_into(task, files or [STANDARD_STREAM], STANDARD_STREAM)
