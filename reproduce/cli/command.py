"""The command that prints one table, or several."""

from collections.abc import Callable, Sequence
from typing import Any

import click

from deepexhaustive.cli.command import Command
from deepexhaustive.cli.options import RecipeChoice
from deepexhaustive.errors import Error
from deepexhaustive.recipes import BEYOND_THE_PAPER, RECIPES
from reproduce.analysis.filled_tables import FilledTable
from reproduce.analysis.table_specs import TableSpec
from reproduce.cli.run_source import HELP, RunSource, run_options
from reproduce.pages import machine_readable
from reproduce.pages.tables import tables_page
from reproduce.render import latex, markdown, terminal
from reproduce.render.blocks import Block
from reproduce.render.json_csv import rounded, to_json
from reproduce.runs.results import Recorded

RENDERERS: dict[str, Callable[[list[Block]], str]] = {
    "text": terminal.render,
    "markdown": markdown.render,
    "latex": latex.render,
}


def format_options(*formats: str) -> Callable[[Any], Any]:
    """`--format`, and `--json` as a short form of it."""
    choice = click.option(
        "--format",
        "format_",
        type=click.Choice(formats),
        default=formats[0],
        show_default=True,
        help="How to write the result.",
    )
    short = click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
    return lambda function: choice(short(function))


def table_command(*tables: TableSpec) -> click.Command:
    alone = tables[0] if len(tables) == 1 else None

    @click.command(
        f"table{alone.number}" if alone else "tables",
        Command,
        help=f"{alone.title}." if alone else "All seven tables, which share their runs.",
        context_settings=HELP,
    )
    @run_options()
    @click.option(
        "--recipe",
        type=RecipeChoice(),
        default="paper",
        show_default=True,
        help="The settings. Tables 5 and 6 take no bundled recipe but paper.",
    )
    @click.option(
        "--diagnostic",
        is_flag=True,
        help="Add the scores under the audit's hypothesis, from short runs of their own. "
        "They are not comparable with other papers.",
    )
    @format_options(*RENDERERS, "csv", "json")
    def command(diagnostic: bool, format_: str, as_json: bool, **options: Any) -> None:
        source = RunSource(**options)
        beyond = source.recipe in BEYOND_THE_PAPER
        wanted = [table for table in tables if not (beyond and table.ablation)]
        experiments = dict.fromkeys(name for table in wanted for name in table.experiments)
        with source.results(experiments) as results:
            if not wanted:
                raise Error(
                    f"Table {tables[0].number} varies the paper's recipe, "
                    f"so not the {source.recipe} one"
                )
            if experiments and not any(map(results.runs, experiments)):
                if results.failures:
                    return
                raise Error(f"no run of the {source.recipe} recipe is recorded for this table")
            short = source.diagnostic(experiments, results) if diagnostic else None
            comparable = source.recipe in RECIPES and not source.recorded
            recorded = Recorded(source.recipe) if comparable else None
            filled = [table.fill(results, short, recorded) for table in wanted]
            click.echo(_write(filled, "json" if as_json else format_), nl=False)

    return command


def _write(tables: Sequence[FilledTable], format_: str) -> str:
    if format_ == "json":
        found = [machine_readable.as_dict(table) for table in tables]
        return to_json(rounded(found[0] if len(found) == 1 else {"tables": found}))
    if format_ == "csv":
        return machine_readable.as_csv(tables)
    return render_tables(tables_page(tables), format_)


def render_tables(blocks: list[Block], format_: str) -> str:
    """A page of tables. In LaTeX it is only floats, to paste into a paper."""
    return RENDERERS[format_](latex.only_floats(blocks) if format_ == "latex" else blocks)
