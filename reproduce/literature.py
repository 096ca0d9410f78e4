"""Our recipes on the corpora that later papers use: two versions of GENIA, and BioRED."""

from dataclasses import replace
from itertools import groupby
from typing import Any

import click

from deepexhaustive.cli.command import Command
from deepexhaustive.cli.options import RecipeChoice
from deepexhaustive.errors import Error
from reproduce.analysis.experiments import ScoredExperiment
from reproduce.analysis.literature import BENCHMARKS, literature_experiments, resources
from reproduce.cli.command import RENDERERS, format_options, render_tables
from reproduce.cli.run_source import HELP, RunSource, refuse_failures, run_options
from reproduce.pages import literature as pages
from reproduce.render.json_csv import to_json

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
    """Train on the corpora that later papers use, and show their results beside ours.

    On GENIA they count other mentions than Sohrab and Miwa do, which moves F by a point or two.
    A row with a transformer takes most of an hour, so by default it has one seed.
    """
    options = RunSource(**given, recipe=recipe or "paper")
    options.check()
    experiments = literature_experiments(
        [corpus] if corpus else BENCHMARKS, recipe, options.overrides
    )
    if not experiments:
        raise Error(f"{corpus} has a recipe of its own; leave out --recipe")
    rows, failures = [], []
    for slow, group in groupby(experiments, lambda each: resources(each.recipe)["transformer"]):
        seeds = options.seeds or (None if options.recorded else 1 if slow else SEEDS)
        scored, failed = replace(options, seeds=seeds).score(list(group), [pages.SPLIT])
        rows += scored
        failures += failed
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
