"""How long trainings will take on a CPU, going by the committed records."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from statistics import fmean

from deepexhaustive.training.record import Record
from reproduce.runs.catalogue import record_paths
from reproduce.runs.experiment import Experiment

# Only the first seeds on these corpora were recorded on an otherwise idle machine.
TIMED_CORPORA, TIMED_SEEDS = ("genia", "jnlpba"), 3


def expected_seconds(experiment: Experiment) -> float | None:
    """The mean time of the most similar recorded runs, under this experiment's cap on epochs."""
    corpus = experiment.corpus
    if not isinstance(corpus, str) or not corpus.startswith(TIMED_CORPORA):
        return None
    similar = (experiment.file.stem, corpus, "genia") if corpus in TIMED_CORPORA else ("genia",)
    for name in similar:
        if paths := list(record_paths(name, experiment.recipe_name).values())[:TIMED_SEEDS]:
            cap = experiment.recipe.settings.epochs
            return fmean(sum(_epoch_seconds(path)[:cap]) for path in paths)
    return None


@cache
def _epoch_seconds(path: Path) -> list[float]:
    return [epoch.seconds for epoch in Record.load(path).history]


def wall_seconds(durations: Iterable[float], workers: int) -> float:
    """The time until the last task ends, if a free worker always takes the longest one left."""
    busy_until = [0.0] * workers
    for duration in sorted(durations, reverse=True):
        busy_until[busy_until.index(min(busy_until))] += duration
    return max(busy_until)


def in_words(seconds: float) -> str:
    minutes = max(1, round(seconds / 60))
    return f"{minutes} min" if minutes < 120 else f"{minutes / 60:.1f} h"
