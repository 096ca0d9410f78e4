"""The commands that print a report: `evaluate`, `score`, `compare` and `info`."""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deepexhaustive.cli import options
from deepexhaustive.cli.command import Command
from deepexhaustive.cli.options import reading_options
from deepexhaustive.formats.registry import ANNOTATED

if TYPE_CHECKING:
    from deepexhaustive.documents import Mention
    from deepexhaustive.reports.error_analysis import Mistake
    from deepexhaustive.reports.scorer import Report
    from deepexhaustive.reports.tables import Table

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
errors_option = click.option(
    "--errors",
    is_flag=True,
    help="List each error in its context, the confused types and the most frequent errors.",
)


def _page_path(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    # The suffix keeps `--html gold.conll predicted.conll` from replacing a corpus with the page.
    if path and path.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter("the page's name must end in .html")
    return path


html_option = click.option(
    "--html",
    "page",
    type=click.Path(path_type=Path, dir_okay=False),
    callback=_page_path,
    metavar="FILE.html",
    help="Also write the errors as a page, to search and to filter by type and kind.",
)


@click.command(cls=Command)
@click.argument("gold", nargs=-1, required=True)
@options.model_option
@click.option("--from", "format", type=click.Choice(ANNOTATED), help="The format of GOLD.")
@reading_options
@options.threshold_option
@options.flat_option
@options.dictionary_option
@click.option("--dictionary-only", is_flag=True, help="Score only those terms, as a baseline.")
@options.types_option
@errors_option
@html_option
@json_option
@options.device_option
@options.engine_option
@options.threads_option
def evaluate(
    gold: tuple[str, ...],
    model: str | None,
    threshold: float | None,
    flat: bool,
    dictionaries: tuple[Path, ...],
    dictionary_only: bool,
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

    GOLD is one or more files or folders. Every gold mention counts, including those that the
    model cannot find. GENIA's prefix, as in G#DNA, is ignored if only one side has it.

    The report also gives precision and recall at other thresholds, and the calibration error.

    \b
    Example:
      deepexhaustive evaluate test.conll --model my-model --html errors.html
    """
    from deepexhaustive.formats import read_annotated
    from deepexhaustive.tagging import evaluation
    from deepexhaustive.tagging.tagger import Tagger

    if dictionary_only and not dictionaries:
        raise click.UsageError("--dictionary-only needs --dictionary FILE")
    documents = read_annotated(gold, **reading)
    tagger = Tagger.load(
        model,
        device=device,
        engine=engine,
        threads=threads,
        dictionary=dictionaries or None,
        dictionary_only=dictionary_only,
    )
    report = evaluation.evaluate(documents, tagger, threshold=threshold, flat=flat, types=types)
    report = report.named(dictionaries if dictionary_only else model, gold)
    _show_report(report, as_json=as_json, errors=errors, page=page)


@click.command(cls=Command)
@click.argument("files", nargs=-1, required=True, metavar="GOLD... [PREDICTED]")
@click.option("--from", "format", type=click.Choice(ANNOTATED), help="The format of all the files.")
@reading_options
@options.types_option
@errors_option
@html_option
@json_option
def score(
    files: tuple[str, ...],
    types: str | None,
    errors: bool,
    page: Path | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Score any system's predictions against gold mentions.

    A mention is correct if its span and type are exact. The two sides must contain the same
    text, but may differ in format, white space and document breaks.

    GOLD is one or more files or folders. PREDICTED, the last argument, is a file, a folder, or a
    pattern in quotes, such as 'mine/*.conll'.

    Without PREDICTED, GOLD is in conlleval's layout: each row ends in a gold and a predicted tag.

    \b
    Example:
      deepexhaustive score test.conll predicted.jsonl --errors
    """
    from deepexhaustive.formats import read_annotated, read_gold_and_predicted
    from deepexhaustive.reports import scorer

    gold, predicted = (files[:-1], files[-1]) if len(files) > 1 else (files, None)
    if predicted is not None:
        sides = read_annotated(gold, **reading), read_annotated(predicted, **reading)
    elif reading["format"] in (None, "columns") and not reading["tag_names"]:
        sides = read_gold_and_predicted(files, skip_bad=reading["skip_bad"])
        # Say so: if PREDICTED was forgotten, two layers of nested gold mentions look the same.
        click.echo("one file: its last two tag columns are taken as gold and predicted", err=True)
    else:
        raise click.UsageError("give PREDICTED too; a single file must be columns of named tags")
    report = scorer.score(*sides, types=types).named(predicted, gold)
    _show_report(report, as_json=as_json, errors=errors, page=page)


@click.command(cls=Command)
@click.argument("gold", nargs=-1, required=True)
@click.argument("a")
@click.argument("b")
@click.option("--from", "format", type=click.Choice(ANNOTATED), help="The format of all the files.")
@reading_options
@options.types_option
@json_option
@click.option("--latex", is_flag=True, help="Print LaTeX tables.")
def compare(
    gold: tuple[str, ...],
    a: str,
    b: str,
    types: str | None,
    as_json: bool,
    latex: bool,
    **reading: Any,
) -> None:
    """Test whether two systems' F-scores differ beyond chance.

    A and B are two systems' predictions for the text of GOLD. The result is F of A minus F of B,
    overall and by type, with a 95% interval and a two-sided p from a paired bootstrap.

    GOLD is one or more files or folders. A and B are each a file, a folder, or a pattern in
    quotes. Files that each cover the whole gold text are seeds of one system, whose scores are
    averaged. Files that cover parts of it are one prediction.

    \b
    Examples:
      deepexhaustive compare test.conll mine.jsonl baseline.jsonl
      deepexhaustive compare test.conll 'mine-seed*.jsonl' 'base-seed*.jsonl' --latex
    """
    from deepexhaustive.formats import read_annotated
    from deepexhaustive.reports.comparison import compare_systems

    if as_json and latex:
        raise click.UsageError("give either --json or --latex")
    result = compare_systems(read_annotated(gold, **reading), a, b, types, **reading)
    if as_json:
        click.echo(json.dumps(result.as_dict(), indent=2))
    elif latex:
        click.echo(result.as_latex(), nl=False)
    else:
        print_tables(result.tables(), result.notes())


@click.command(cls=Command)
@click.argument("model", required=False)
@json_option
def info(model: str | None, as_json: bool) -> None:
    """Show a model's types, parameter count, settings, data, dev scores and format version.

    MODEL is a file, a training folder, or genia or biored. The default is genia. The
    parameter count leaves out frozen word vectors and a frozen transformer.

    \b
    Example:
      deepexhaustive info my-model
    """
    from deepexhaustive.reports.provenance import count_parameters, stored_shapes
    from deepexhaustive.runs.headers import describe_file, locate_model
    from deepexhaustive.runtime.display import visible

    facts = describe_file(path := locate_model(model))
    facts["parameters"] = parameters = count_parameters(stored_shapes(path))
    if as_json:
        click.echo(json.dumps(facts, indent=2))
        return
    facts.pop("curves", None)  # too long to read
    facts["parameters"] = {part: f"{number:,}" for part, number in parameters.items()}
    for name, value in facts.items():
        label = name.replace("_", " ")
        if isinstance(value, dict):
            click.echo(visible(label))
            for key, part in value.items():
                click.echo(visible(f"  {key:22}{_show(part)}"))
        else:
            click.echo(visible(f"{label:24}{_show(value)}"))


def _show(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(str, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _show_report(report: "Report", *, as_json: bool, errors: bool, page: Path | None) -> None:
    """Print the scores, after the errors if they are asked for, and write the page of errors."""
    from deepexhaustive.reports.error_analysis import confusion_table, frequent_tables
    from deepexhaustive.runtime.files import replacing

    if page:  # first, since a pipe into `head` ends the command while it prints
        with replacing(page) as draft:
            draft.write_text(report.as_html(), encoding="utf-8")
    if as_json:
        click.echo(json.dumps(report.as_dict(errors), indent=2))
        return
    if errors and report.errors:
        _print_lines(line for error in report.errors for line in _describe(error))
        click.echo()
        confusions = confusion_table(report.by_type, report.errors)
        print_tables([confusions, *frequent_tables(report.errors)], [])
    print_tables(report.tables(), report.notes())


def print_tables(tables: Iterable["Table"], notes: Iterable[str]) -> None:
    """Print tables, and the notes under them."""
    from rich.console import Console

    console = Console(width=None if sys.stdout.isatty() else 200)
    for table in tables:
        console.print(table)
        console.print()
    _print_lines(notes)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print rows of a name and its figures."""
    from deepexhaustive.reports.tables import Table, columns

    print_tables([Table(columns(*headings), list(rows))], [])


def _print_lines(lines: Iterable[str]) -> None:
    from deepexhaustive.runtime.display import visible

    for line in lines:
        click.echo(visible(line))


def _describe(error: "Mistake") -> tuple[str, str]:
    sides = (_mention("gold", error.gold), _mention("predicted", error.predicted))
    cells = (f"{error.kind:14}", str(error.document), *filter(None, sides))
    return "  ".join(cells), f"    {error.context}"


def _mention(side: str, mention: "Mention | None") -> str:
    if mention is None:
        return ""
    return f'{side} {mention.type} {mention.start}-{mention.end} "{mention.text}"'
