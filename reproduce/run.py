"""Train a user's own experiments, and show them as a table."""

from pathlib import Path
from typing import Any

import click

from deepexhaustive.cli.errors import plain_messages
from deepexhaustive.cli.options import RecipeChoice
from deepexhaustive.errors import Error
from reproduce.analysis.experiments import Row, score_rows
from reproduce.cli.command import RENDERERS, format_options
from reproduce.cli.source import HELP, RunOptions, refuse_failures, run_options
from reproduce.pages import experiments as pages
from reproduce.render.data import to_json
from reproduce.runs.experiment import MAX_RUNS
from reproduce.runs.outputs import export_runs

PLOT_SUFFIXES = (".svg", ".pdf", ".png")
_HELP = f"""Train the experiments of some TOML files, and compare each with the first.

\b
A file names a corpus, a recipe and any settings:
  corpus = "genia"    # or {{ train = "a.conll", dev = "b.conll" }}
  recipe = "paper"
  max_region = 5
  lstm_units = [100, 200]

Lists make a grid, and each point of it is a row. Rows times seeds may come to {MAX_RUNS} runs.
docs/experiments.md has the rest.
"""


@click.command("run", help=_HELP, short_help="Your own experiments.", context_settings=HELP)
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
    options, splits = RunOptions(**given), ["dev", "test"] if test else ["dev"]
    with plain_messages():
        if plot and plot.suffix.lower() not in PLOT_SUFFIXES:
            raise Error(f"{plot}: a plot's name must end in {', '.join(PLOT_SUFFIXES)}")
        experiments = options.read(files)
        for experiment in experiments if test else ():
            experiment.require_test_set()
        runs, failures = options.runs_of(experiments)
        if any(runs.values()):
            rows = score_rows(runs, splits, stepwise)
            click.echo(_write(rows, splits, stepwise, "json" if as_json else format_), nl=False)
            if plot:
                from reproduce.pages.curves import save_curves  # matplotlib takes long to import

                save_curves(rows, plot)
            if export:
                export_runs(runs, splits, export)
        elif not failures:
            raise Error("no run of these experiments is recorded; leave out --recorded to train")
        refuse_failures(failures)


def _write(rows: list[Row], splits: list[str], stepwise: bool, format_: str) -> str:
    if format_ == "json":
        return to_json(pages.as_dict(rows, splits))
    if format_ == "csv":
        return pages.to_csv(rows)
    blocks = pages.page(rows, splits, stepwise, narrow=format_ == "text")
    return RENDERERS[format_](pages.only_floats(blocks) if format_ == "latex" else blocks)


if __name__ == "__main__":
    main()
