"""Print scores, errors and tables, and the options that choose their form."""

import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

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


def show_report(report: "Report", *, as_json: bool, errors: bool, page: Path | None) -> None:
    """Print the scores, after the errors if they are asked for, and write the page of errors."""
    from deepexhaustive.reports.error_analysis import confusion_table, frequent_tables
    from deepexhaustive.reports.scorer import notes, score_tables
    from deepexhaustive.runtime.files import replacing

    if page:  # first, since a pipe into `head` ends the command while it prints
        with replacing(page) as draft:
            draft.write_text(_named(report).as_html(), encoding="utf-8")
    if as_json:
        click.echo(json.dumps(report.as_dict(errors), indent=2))
        return
    if errors and report.errors:
        _print_lines(line for error in report.errors for line in _describe(error))
        click.echo()
        confusions = confusion_table(report.by_type, report.errors)
        print_tables([confusions, *frequent_tables(report.errors)], [])
    print_tables(score_tables(report), notes(report))


def _named(report: "Report") -> "Report":
    """The report with the gold's and the system's names, taken from the command line."""
    from deepexhaustive.reports.scorer import name_of

    given = click.get_current_context().params
    files = given.get("files") or given["gold"]
    if "model" in given:
        gold, system = files, given["model"]
    else:
        gold, system = (files[:-1], files[-1]) if files[1:] else (files, None)
    return replace(
        report, system_name=name_of(system) or report.system_name, gold_name=name_of(gold)
    )


def print_tables(tables: Iterable["Table"], notes: Iterable[str]) -> None:
    """Print tables, and the lines that stand under them."""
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
    from deepexhaustive.formats.display import visible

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
