"""Train a user's own experiments, and show them as a table."""

from pathlib import Path
from typing import Any

import click

from deepexhaustive.cli.command import Command
from deepexhaustive.cli.options import RecipeChoice
from deepexhaustive.errors import Error
from reproduce.analysis.experiments import ScoredExperiment
from reproduce.cli.command import RENDERERS, format_options, render_tables
from reproduce.cli.run_source import HELP, RunSource, refuse_failures, run_options
from reproduce.pages import experiments as pages
from reproduce.render.json_csv import to_json
from reproduce.runs.experiment import MAX_RUNS
from reproduce.runs.predictions import export_runs

PLOT_SUFFIXES = (".svg", ".pdf", ".png")
_HELP = f"""Train the experiments of some TOML files, and compare each with the first.

\b
A file names a corpus, a recipe and any settings:
  corpus = "genia"    # or {{ train = "a.conll", dev = "b.conll" }}
  recipe = "paper"
  max_region = 5
  lstm_units = [100, 200]

Lists make a grid, and each point of it is a row. Rows times seeds may come to {MAX_RUNS} runs.
The manual has the rest.
"""


@click.command(
    "run", Command, help=_HELP, short_help="Your own experiments.", context_settings=HELP
)
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--test", is_flag=True, help="Also score the test set. Choose on dev first.")
@run_options()
@click.option(
    "--recipe",
    default="paper",
    show_default=True,
    type=RecipeChoice(),
    help="The recipe of the files that name none.",
)
@click.option("--stepwise", is_flag=True, help="Compare each row with the one above it.")
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Draw the learning curves into this .svg, .pdf or .png file.",
)
@click.option(
    "--export",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write the scored sentences, and each run's predictions for them, into this folder.",
)
@format_options(*RENDERERS, "csv", "json")
def main(
    files: tuple[Path, ...],
    test: bool,
    stepwise: bool,
    plot: Path | None,
    export: Path | None,
    format_: str,
    as_json: bool,
    **given: Any,
) -> None:
    options, splits = RunSource(**given), ["dev", "test"] if test else ["dev"]
    if plot and plot.suffix.lower() not in PLOT_SUFFIXES:
        raise Error(f"{plot}: a plot's name must end in {', '.join(PLOT_SUFFIXES)}")
    experiments = options.read(files)
    for experiment in experiments if test else ():
        experiment.require_test_set()
    rows, failures = options.score(experiments, splits, stepwise)
    if any(row.records for row in rows):
        click.echo(_write(rows, splits, stepwise, "json" if as_json else format_), nl=False)
        if plot:
            from reproduce.pages.plots import save_curves  # matplotlib takes long to import

            save_curves(rows, plot)
        if export:
            export_runs({row.experiment: row.records for row in rows}, splits, export)
    elif not failures:
        raise Error("no run of these experiments is recorded; leave out --recorded to train")
    refuse_failures(failures)


def _write(rows: list[ScoredExperiment], splits: list[str], stepwise: bool, format_: str) -> str:
    if format_ == "json":
        return to_json(pages.as_dict(rows, splits))
    if format_ == "csv":
        return pages.as_csv(rows)
    return render_tables(pages.page(rows, splits, stepwise), format_)


if __name__ == "__main__":
    main()
