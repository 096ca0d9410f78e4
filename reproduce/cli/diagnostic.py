"""Find or train the runs that a diagnostic needs."""

from collections.abc import Iterable
from dataclasses import replace

from reproduce.analysis.diagnostic import Diagnostic
from reproduce.analysis.reading import CHOSEN
from reproduce.cli.source import RunOptions
from reproduce.runs.results import Results


def load_diagnostic(
    options: RunOptions, experiments: Iterable[str], results: Results
) -> Diagnostic:
    """The diagnostic that goes with `results`, to whose failures any failed run is added.

    The audit's reading is about the paper's recipe, so another recipe's runs are only rescored.
    """
    if options.recipe != "paper":
        return Diagnostic(results, None)
    if options.recorded:
        return Diagnostic.recorded(experiments, options.seeds)
    users_cap = options.epochs or options.settings.get("epochs") or CHOSEN.epochs
    reading = replace(CHOSEN, epochs=min(CHOSEN.epochs, users_cap))
    settings = options.settings | reading.changes
    changed = replace(options, epochs=reading.epochs, settings=settings)
    # With the same cap, these can be the very runs that were just trained again.
    same = settings == options.settings | {"epochs": options.epochs}
    short = replace(changed, retrain=options.retrain and not same).load(experiments)
    results.failures += [f"{label} of the diagnostic" for label in short.failures]
    return Diagnostic(short, reading)
