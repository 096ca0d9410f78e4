"""`deepexhaustive tag`."""

import sys
from pathlib import Path
from typing import Any

import click

from deepexhaustive.cli import options
from deepexhaustive.cli.command import Command
from deepexhaustive.cli.options import skip_bad_option, table_options
from deepexhaustive.errors import Error
from deepexhaustive.formats.registry import READABLE, WRITABLE


@click.command(cls=Command)
@click.argument("files", nargs=-1, type=click.Path(path_type=Path, allow_dash=True))
@options.model_option
@click.option("--from", "source_format", type=click.Choice(READABLE), help="The input's format.")
@click.option(
    "--to",
    "format",
    type=click.Choice(WRITABLE),
    help="The output's format.  "
    "[default: by the suffix of --into, else brackets on a terminal, else jsonl]",
)
@click.option("--lines", is_flag=True, help="Take each line as one sentence and one document.")
@click.option(
    "--paragraphs",
    is_flag=True,
    help="Take each line as one document, and split it into sentences.",
)
@table_options
@skip_bad_option
@click.option(
    "--language",
    metavar="CODE",
    help="Split sentences by this language's rules, such as de.  [default: the model's own]",
)
@options.threshold_option
@options.flat_option
@options.dictionary_option
@click.option(
    "--dictionary-only",
    is_flag=True,
    help="Find only those terms, and none of the model's mentions.",
)
@options.types_option
@click.option(
    "--into",
    type=click.Path(allow_dash=True),
    help="Write everything to this one file or brat folder.",
)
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
    model: str | None,
    source_format: str | None,
    format: str | None,
    lines: bool,
    paragraphs: bool,
    language: str | None,
    types: str | None,
    into: str | None,
    out: Path | None,
    jobs: int | None,
    scheduler: str | None,
    **others: Any,
) -> None:
    """Find the mentions in FILES, or in standard input.

    Offsets count the characters of the original text. Mentions may nest but never cross.

    A dictionary is a table with the columns term and type, a plain list, an OBO file, or a table
    such as those of MeSH and HGNC. A term without a type gets the file's name as its type. Terms
    match as whole words, and replace the model's mentions that conflict with them.

    \b
    Examples:
      echo "IL-2 gene expression in human T cells" | deepexhaustive tag
      deepexhaustive tag paper.txt --model my-model --to html > paper.html
      deepexhaustive tag papers.csv --text-field summary --into mentions.parquet
      deepexhaustive tag search.nbib --model biored --types Gene,Disease --to counts > top.csv
      deepexhaustive tag search.nbib --model biored --dictionary terms.csv --into mentions.csv
      deepexhaustive tag search.nbib --dictionary Gene.tsv:symbol --dictionary-only --to counts
      deepexhaustive tag pubmed*.xml.gz --out tagged --jobs 8
    """
    from deepexhaustive.formats.writing import format_of
    from deepexhaustive.runs.headers import locate_model
    from deepexhaustive.tagging.task import STANDARD_STREAM, TaggingTask, tag_into
    from deepexhaustive.text.languages import checked_language
    from deepexhaustive.type_selection import parse_types

    if lines and paragraphs:
        raise Error("give --lines or --paragraphs, not both")
    by_line = "lines" if lines else "paragraphs" if paragraphs else None
    if by_line and source_format not in (None, by_line, "text"):
        raise Error(f"--{by_line} reads plain text, not {source_format}")
    if others["dictionary_only"] and not others["dictionaries"]:
        raise Error("--dictionary-only needs --dictionary FILE")
    if into and out:
        raise Error("give --into for one output or --out for one per input, not both")
    if not out and (jobs or scheduler):
        raise Error("--jobs and --scheduler need --out")
    if format == "brat" and not (out or into):
        raise Error("--to brat needs --into or --out")
    usual = "brackets" if not out and sys.stdout.isatty() else "jsonl"
    task = TaggingTask(
        model=locate_model(model),
        source_format=by_line or source_format,
        format=format or (format_of(into) if into else usual),
        types=parse_types(types),
        language=None if language is None else checked_language(language),
        **others,
    )
    if out:
        from deepexhaustive.tagging.output_folder import tag_files  # slow to import

        tag_files(task, files or [STANDARD_STREAM], out, jobs, scheduler)
    else:
        tag_into(task, files or [STANDARD_STREAM], Path(into or STANDARD_STREAM))
