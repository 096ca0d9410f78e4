"""Our recipes on the corpora that later papers use: two versions of GENIA, and BioRED."""

import click

from deepexhaustive.cli.options import RecipeChoice
from deepexhaustive.errors import Error
from reproduce.beyond import literature
from reproduce.command import command, format_options, run_options, showing
from reproduce.experiment import Options


@command("literature", short_help="Our recipes beside later papers' results.")
@run_options(literature.SEEDS)
@click.option(
    "--recipe",
    "only_recipe",
    type=RecipeChoice(),
    help="Only this recipe.  [default: all that are compared]",
)
@click.option(
    "--corpus",
    type=click.Choice(list(literature.BENCHMARKS)),
    help="Only this corpus.  [default: all]",
)
@format_options()
def main(options: Options, only_recipe: str | None, corpus: str | None, format: str) -> None:
    """Train on the corpora that later papers use, and show their results beside ours.

    On GENIA they count other mentions than Sohrab and Miwa do, which moves F by a point or two.
    A row with a transformer takes most of an hour, so by default it has one seed.
    """
    corpora = [corpus] if corpus else list(literature.BENCHMARKS)
    experiments = literature.literature_experiments(options, corpora, only_recipe)
    if not experiments:
        raise Error(f"{corpus} has a recipe of its own; leave out --recipe")
    results = literature.literature_results(experiments, options)
    with showing(results):
        output = literature.literature_output(experiments, results, only_f=format == "text")
        click.echo(output.written_as(format), nl=False)


if __name__ == "__main__":
    main()
