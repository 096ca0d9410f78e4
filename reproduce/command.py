"""The options that all commands share, and the command that prints the paper's tables."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from deepexhaustive.cli import options as shared
from deepexhaustive.cli.command import Command
from deepexhaustive.errors import Error
from deepexhaustive.recipes import BEYOND_THE_PAPER, RECIPES
from reproduce.experiment import Options
from reproduce.paper_table import PaperTable, collect_results, experiments_of, output
from reproduce.results import Recorded, Results

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

HELP = {"help_option_names": ["-h", "--help"]}
FORMATS = ("text", "markdown", "latex", "csv", "json")


def command(name: str, **help: Any) -> Callable[[Callable[..., None]], click.Command]:
    return click.command(name, Command, context_settings=HELP, **help)


def run_options(usual_seeds: int = 1) -> Decorator:
    """Add the shared options. The function receives them, and any `--recipe`, as `options`."""
    count: dict[str, Any] = {"type": click.IntRange(min=1), "metavar": "N"}
    seeds_help = f"Use seeds 1 to N.  [default: {usual_seeds}, or all recorded]"
    vectors_help = "A word2vec file, or none for no pretrained vectors.  [default: the recipe's]"
    decorators = (
        click.option(
            "--recorded", is_flag=True, help="Use the committed records: no data, no training."
        ),
        click.option("--seeds", **count, help=seeds_help),
        click.option("--epochs", **count, help="Train for at most N epochs."),
        shared.set_option,
        click.option("--vectors", metavar="FILE|none", help=vectors_help),
        click.option(
            "--out",
            type=click.Path(file_okay=False, path_type=Path),
            default="runs",
            show_default=True,
            help="The folder of runs. Finished runs are reused, and interrupted ones resumed.",
        ),
        shared.retrain_option,
        click.option("--jobs", **count, help="Train N runs at once.  [default: one for each core]"),
        shared.scheduler_option,
        shared.device_option,
        shared.engine_option,
    )

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @wraps(function)
        def with_options(**given: Any) -> None:
            own = {
                each.name: given.pop(each.name) for each in fields(Options) if each.name in given
            }
            function(options=Options(**own), **given)

        decorated: Callable[..., None] = with_options
        for decorator in reversed(decorators):
            decorated = decorator(decorated)
        return decorated

    return decorate


def recipe_option(help: str) -> Decorator:
    choice = shared.RecipeChoice()
    return click.option("--recipe", type=choice, default="paper", show_default=True, help=help)


def format_options(*formats: str) -> Decorator:
    """Add `--format` and its short form `--json`. The function receives `format`."""

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @click.option(
            "--format",
            type=click.Choice(formats or FORMATS),
            default="text",
            show_default=True,
            help="How to write the result.",
        )
        @click.option("--json", is_flag=True, help="The same as --format json.")
        @wraps(function)
        def with_format(format: str, json: bool, **given: Any) -> None:
            function(format="json" if json else format, **given)

        return with_format

    return decorate


@contextmanager
def showing(results: Results) -> Iterator[None]:
    """Let the block show the runs that finished, and then fail if any other run failed."""
    gc.disable()  # searching millions of spans for cycles would take a third of the time
    try:
        yield
    finally:
        gc.enable()
    if results.failures:
        raise Error(f"not finished: {', '.join(results.failures)}; the other runs are kept")


def table_command(*tables: PaperTable) -> click.Command:
    name, about = f"table{tables[0].number}", f"{tables[0].title}."
    if len(tables) > 1:
        name, about = "tables", "All seven tables, which share their runs."

    @command(name, help=about)
    @run_options()
    @recipe_option("The settings. Of the bundled recipes, Tables 5 and 6 accept only paper.")
    @click.option(
        "--diagnostic",
        is_flag=True,
        help="Add the scores under the audit's hypothesis, from separate short runs. "
        "They are not comparable with other papers.",
    )
    @format_options()
    def main(options: Options, diagnostic: bool, format: str) -> None:
        wanted = [t for t in tables if not (t.is_ablation and options.recipe in BEYOND_THE_PAPER)]
        if not wanted:
            raise Error(
                f"Table {tables[0].number} varies the paper's recipe, "
                f"so it cannot use the {options.recipe} recipe"
            )
        experiments = experiments_of(wanted)
        results = collect_results(experiments, options)
        short_runs = None
        if diagnostic:
            from reproduce.beyond.diagnostic import Diagnostic

            short_runs = Diagnostic.of(experiments, results, options)
        with showing(results):
            if experiments and not any(map(results.runs, experiments)):
                if results.failures:
                    return
                raise Error(f"no run of the {options.recipe} recipe is recorded for this table")
            is_comparable = options.recipe in RECIPES and not options.recorded
            recorded = Recorded(options.recipe) if is_comparable else None
            filled = [table.fill(results, recorded) for table in wanted]
            if short_runs:
                short_runs.add_to(wanted, filled)
            click.echo(output(filled).written_as(format), nl=False)

    return main
