"""How long trainings will take, going by the committed records."""

from collections.abc import Iterable
from statistics import fmean

from deepexhaustive.training.record import Record
from reproduce.runs.catalogue import record_paths


def expected_seconds(experiment: str, recipe: str, epochs: int | None) -> float | None:
    """The mean time of an experiment's recorded runs, had they been capped at `epochs`."""
    paths = record_paths(experiment, recipe) or record_paths("genia", recipe)
    histories = [Record.load(path).history[:epochs] for path in paths.values()]
    return fmean(sum(e.seconds for e in history) for history in histories) if histories else None


def wall_seconds(durations: Iterable[float], workers: int) -> float:
    """The time until the last task ends, if a free worker always takes the longest one left."""
    busy_until = [0.0] * workers
    for duration in sorted(durations, reverse=True):
        busy_until[busy_until.index(min(busy_until))] += duration
    return max(busy_until)


def in_words(seconds: float) -> str:
    minutes = max(1, round(seconds / 60))
    return f"{minutes} min" if minutes < 120 else f"{minutes / 60:.1f} h"
