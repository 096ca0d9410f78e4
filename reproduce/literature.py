"""Our recipes on the versions of GENIA that later papers use."""

from typing import Any

import click

from deepexhaustive.cli.errors import plain_messages
from deepexhaustive.cli.options import RecipeChoice
from deepexhaustive.settings import RECIPES
from reproduce.analysis.experiments import Row, score_rows
from reproduce.analysis.literature import LATER_PAPERS, literature_experiments
from reproduce.cli.command import RENDERERS, format_options
from reproduce.cli.source import HELP, RunOptions, refuse_failures, run_options
from reproduce.pages import literature as pages
from reproduce.pages.experiments import only_floats
from reproduce.render.data import to_json

SEEDS = 3


@click.command(
    "literature", short_help="Our recipes beside later papers' results.", context_settings=HELP
)
@run_options(SEEDS)
@click.option("--recipe", type=RecipeChoice(), help="Only this recipe.  [default: all]")
@click.option(
    "--corpus", type=click.Choice(list(LATER_PAPERS)), help="Only this version.  [default: both]"
)
@format_options(*RENDERERS, "csv", "json")
def main(recipe: str | None, corpus: str | None, format_: str, as_json: bool, **given: Any) -> None:
    """Train on each version of GENIA that later papers use, and show their results beside ours.

    Those papers do not count the mentions that Sohrab and Miwa do, which moves F by a point or two.
    """
    given["seeds"] = given["seeds"] or (None if given["recorded"] else SEEDS)
    options = RunOptions(**given, recipe=recipe or RECIPES[0])
    with plain_messages():
        options.check()
        experiments = literature_experiments(
            [corpus] if corpus else LATER_PAPERS, [recipe] if recipe else RECIPES, options.overrides
        )
        runs, failures = options.runs_of(experiments)
        rows = score_rows(runs, [pages.SPLIT])
        click.echo(_write(rows, "json" if as_json else format_), nl=False)
        refuse_failures(failures)


def _write(rows: list[Row], format_: str) -> str:
    if format_ == "json":
        return to_json(pages.as_dict(rows))
    if format_ == "csv":
        return pages.to_csv(rows)
    blocks = pages.page(rows)
    return RENDERERS[format_](only_floats(blocks) if format_ == "latex" else blocks)


if __name__ == "__main__":
    main()
