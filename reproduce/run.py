"""Train a user's own experiments, and show them as a table."""

from pathlib import Path

import click

from deepexhaustive.errors import Error
from reproduce.beyond.experiments import Comparison, announce
from reproduce.beyond.export import export_runs
from reproduce.command import command, format_options, recipe_option, run_options, showing
from reproduce.experiment import MAX_RUNS, Experiment, Options
from reproduce.experiment_files import data_files, read_experiments
from reproduce.results import Recorded, Results

PLOT_SUFFIXES = (".svg", ".pdf", ".png")
_HELP = f"""Train the experiments of some TOML files, and compare each with the first.

\b
A file names a corpus, a recipe and any settings:
  corpus = "genia"    # or {{ train = "a.conll", dev = "b.conll" }}
  recipe = "paper"
  max_region = 5
  lstm_units = [100, 200]

Lists make a grid, and each of its points is a row. One command may need up to {MAX_RUNS} runs.
The manual's page on evaluating lists all keys.
"""


@command("run", help=_HELP, short_help="Your own experiments.")
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--test", is_flag=True, help="Also score the test set. Choose on dev first.")
@run_options()
@recipe_option("The recipe for files that name none.")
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
@format_options()
def main(
    files: tuple[Path, ...],
    options: Options,
    test: bool,
    stepwise: bool,
    plot: Path | None,
    export: Path | None,
    format: str,
) -> None:
    if plot and plot.suffix.lower() not in PLOT_SUFFIXES:
        raise Error(f"{plot}: a plot's name must end in {', '.join(PLOT_SUFFIXES)}")
    experiments, splits = read_experiments(files, options), ["dev", "test"] if test else ["dev"]
    for experiment in experiments if test else ():
        _require_test_set(experiment)
    results = Recorded(seeds=options.seeds) if options.recorded else Results()
    if not options.recorded:
        announce(len(experiments), options.seeds or 1)
        results.train(experiments, options, *splits)

    comparison = Comparison(experiments, results, splits, stepwise)
    with showing(results):
        if not comparison.finished:
            if results.failures:
                return
            raise Error("no run of these experiments is recorded; leave out --recorded to train")
        click.echo(comparison.output().written_as(format), nl=False)
        if plot:
            from reproduce.beyond.plots import save_curves  # matplotlib is slow to import

            save_curves(comparison, plot)
        if export:
            export_runs(comparison, export)


def _require_test_set(experiment: Experiment) -> None:
    file, corpus = experiment.file, experiment.corpus
    if experiment.dev_only:
        raise Error(f"{file}: dev_only leaves out the test set; remove that key or --test")
    if not isinstance(corpus, str) and not data_files(corpus, "test"):
        raise Error(f'{file}: --test needs test data; add test = "FILE" to the corpus')


if __name__ == "__main__":
    main()
