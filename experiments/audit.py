"""Make the audit's committed counts and records again: `python -m experiments.audit`.

Every candidate training is run on GENIA with three seeds, and only its dev counts are kept. The
nearest hypothesis then gets records, on JNLPBA too, with predictions for the splits that the
tables score. Finished runs in `--out` are reused.
"""

from dataclasses import replace
from itertools import product

import click

from deepexhaustive.errors import Error
from reproduce.beyond.audit import (
    EPOCH_CAPS,
    DevCounts,
    published_rows,
    rank_hypotheses,
    save_counts,
)
from reproduce.beyond.diagnostic import CHOSEN, FREEZING, RECORDS
from reproduce.command import command, run_options
from reproduce.experiment import Experiment, Options, records_folder
from reproduce.paper_table import collect_results, experiments_of
from reproduce.results import Results
from reproduce.tables import TABLES

SEEDS = 3
PUBLISHED = published_rows(TABLES)
DEV_ROWS = [row for row in PUBLISHED if row.split == "dev"]


def train(options: Options, experiments: list[Experiment], epochs: int, frozen: bool) -> Results:
    changed = replace(options, epochs=epochs, settings=FREEZING if frozen else {})
    results = collect_results(experiments, changed)
    if results.failures:
        raise Error(f"not finished: {', '.join(results.failures)}")
    return results


@command("audit", help=__doc__)
@run_options(SEEDS)
def main(options: Options) -> None:
    if options.recorded or options.epochs or options.settings:
        raise Error("the audit sets its own training; leave out --recorded, --epochs and --set")
    options = replace(options, seeds=options.seeds or SEEDS)
    counts = []
    for frozen, epochs in product((False, True), EPOCH_CAPS):
        results = train(options, [row.experiment for row in DEV_ROWS], epochs, frozen)
        for row in DEV_ROWS:
            counts += [DevCounts.of(row, frozen, run) for run in results.runs(row.experiment)]
    nearest, *_ = rank_hypotheses(PUBLISHED, counts)
    click.echo(f'nearest on dev: {nearest.training}, scored by "{nearest.protocol.name}"')
    if nearest != CHOSEN:
        raise Error("make that CHOSEN in reproduce/beyond/diagnostic.py, and run this again")

    experiments = experiments_of(TABLES)
    chosen = train(replace(options, retrain=False), experiments, CHOSEN.epochs, CHOSEN.frozen)
    save_counts(counts)
    for experiment in experiments:
        splits = {row.split for row in PUBLISHED if row.experiment == experiment}
        for run in chosen.runs(experiment):
            run = replace(
                run, predictions={s: p for s, p in run.predictions.items() if s in splits}
            )
            run.save(records_folder() / RECORDS / f"{experiment.name}-seed{run.seed}.json.xz")


if __name__ == "__main__":
    main()
