"""`deepexhaustive evaluate`."""

from pathlib import Path
from typing import Any

import click

from deepexhaustive.cli import options, reports
from deepexhaustive.cli.command import Command
from deepexhaustive.cli.options import reading_options
from deepexhaustive.formats.registry import ANNOTATED


@click.command(cls=Command)
@click.argument("gold", nargs=-1, required=True)
@options.model_option
@click.option("--from", "format", type=click.Choice(ANNOTATED), help="The format of GOLD.")
@reading_options
@options.threshold_option
@options.flat_option
@options.dictionary_option
@options.types_option
@reports.errors_option
@reports.html_option
@reports.json_option
@options.device_option
@options.engine_option
@options.threads_option
def evaluate(
    gold: tuple[str, ...],
    model: str | None,
    threshold: float | None,
    flat: bool,
    dictionaries: tuple[Path, ...],
    types: str | None,
    errors: bool,
    page: Path | None,
    as_json: bool,
    device: str,
    engine: str | None,
    threads: int | None,
    **reading: Any,
) -> None:
    """Tag the text of GOLD as `tag` would, and score the result against its mentions.

    GOLD is one or more files or folders. Every gold mention counts, also those that the model
    cannot find. GOLD's G#DNA is the model's DNA, and so on.

    \b
    Example:
      deepexhaustive evaluate test.conll --model my-model --html errors.html
    """
    from deepexhaustive.formats import read_annotated
    from deepexhaustive.tagging import evaluation
    from deepexhaustive.tagging.tagger import Tagger

    documents = read_annotated(gold, **reading)
    tagger = Tagger.load(
        model, device=device, engine=engine, threads=threads, dictionary=dictionaries or None
    )
    report = evaluation.evaluate(documents, tagger, threshold=threshold, flat=flat, types=types)
    reports.show_report(report, as_json=as_json, errors=errors, page=page)
