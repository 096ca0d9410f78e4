"""Our recipes on the versions of GENIA that later papers use."""

from typing import Any

import click

from deepexhaustive.cli.command import Command
from deepexhaustive.cli.options import RecipeChoice
from reproduce.analysis.experiments import ScoredExperiment
from reproduce.analysis.literature import BENCHMARKS, literature_experiments
from reproduce.cli.command import RENDERERS, format_options, render_tables
from reproduce.cli.source import HELP, RunSource, refuse_failures, run_options
from reproduce.pages import literature as pages
from reproduce.render.data import to_json

SEEDS = 3


@click.command(
    "literature",
    Command,
    short_help="Our recipes beside later papers' results.",
    context_settings=HELP,
)
@run_options(SEEDS)
@click.option(
    "--recipe", type=RecipeChoice(), help="Only this recipe.  [default: all that are compared]"
)
@click.option(
    "--corpus", type=click.Choice(list(BENCHMARKS)), help="Only this corpus.  [default: all]"
)
@format_options(*RENDERERS, "csv", "json")
def main(recipe: str | None, corpus: str | None, format_: str, as_json: bool, **given: Any) -> None:
    """Train on each version of GENIA that later papers use, and show their results beside ours.

    Those papers do not count the mentions that Sohrab and Miwa do, which moves F by a point or two.
    """
    given["seeds"] = given["seeds"] or (None if given["recorded"] else SEEDS)
    options = RunSource(**given, recipe=recipe or "paper")
    options.check()
    experiments = literature_experiments(
        [corpus] if corpus else BENCHMARKS, recipe, options.overrides
    )
    rows, failures = options.score(experiments, [pages.SPLIT])
    click.echo(_write(rows, "json" if as_json else format_), nl=False)
    refuse_failures(failures)


def _write(rows: list[ScoredExperiment], format_: str) -> str:
    if format_ == "json":
        return to_json(pages.as_dict(rows))
    if format_ == "csv":
        return pages.as_csv(rows)
    return render_tables(pages.page(rows, only_f=format_ == "text"), format_)


if __name__ == "__main__":
    main()
