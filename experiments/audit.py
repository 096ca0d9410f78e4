"""Make the audit's committed counts and records again: `python -m experiments.audit`.

Every candidate training is run on GENIA with three seeds, and only its dev counts are kept. The
nearest hypothesis then gets full records, on JNLPBA too. Finished runs in `--out` are reused.
"""

from dataclasses import replace
from itertools import product
from typing import Any

import click

from deepexhaustive.cli.errors import plain_messages
from deepexhaustive.errors import Error
from reproduce.analysis.hypotheses import (
    CHOSEN,
    EPOCH_CAPS,
    FOLDER,
    FREEZING,
    DevCounts,
    rank_hypotheses,
    save_counts,
)
from reproduce.cli.run_source import HELP, RunSource, refuse_failures, run_options
from reproduce.runs import catalogue
from reproduce.runs.results import Results
from reproduce.tables import PAPER

SEEDS = 3
DEV_EXPERIMENTS = [row.experiment for row in PAPER.published if row.split == "dev"]


def train(options: RunSource, experiments: list[str], epochs: int, frozen: bool) -> Results:
    settings = dict(FREEZING) if frozen else {}
    results = replace(options, epochs=epochs, settings=settings).load(experiments)
    refuse_failures(results.failures)
    return results


@click.command(help=__doc__, context_settings=HELP)
@run_options(SEEDS)
def main(**given: Any) -> None:
    given["seeds"] = given["seeds"] or SEEDS
    options = RunSource(**given)
    with plain_messages():
        if options.recorded or options.epochs or options.settings:
            raise Error("the audit sets its own training; leave out --recorded, --epochs and --set")
        counts = []
        for frozen, epochs in product((False, True), EPOCH_CAPS):
            results = train(options, DEV_EXPERIMENTS, epochs, frozen)
            counts += [
                DevCounts.of(name, frozen, record)
                for name in DEV_EXPERIMENTS
                for record in results.runs(name)
            ]
        nearest, *_ = rank_hypotheses(PAPER.published, counts)
        click.echo(f'nearest on dev: {nearest.training}, scored by "{nearest.protocol.name}"')
        if nearest != CHOSEN:
            raise Error("make that CHOSEN in reproduce/analysis/hypotheses.py, and run this again")

        chosen = train(
            replace(options, retrain=False), [*PAPER.experiments], CHOSEN.epochs, CHOSEN.frozen
        )
        save_counts(counts)
        for name in PAPER.experiments:
            for record in chosen.runs(name):
                record.save(catalogue.RECORDS / FOLDER / f"{name}-seed{record.seed}.json.xz")


if __name__ == "__main__":
    main()
