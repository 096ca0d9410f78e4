"""Train the runs that are missing, on this machine or a cluster, and estimate how long it takes."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from statistics import fmean

from deepexhaustive.devices import JOB_BYTES, share_device
from deepexhaustive.errors import Error
from deepexhaustive.runs.record import Record
from deepexhaustive.runs.run import RunOptions
from deepexhaustive.runtime.workers import attempt, executor, outcomes
from deepexhaustive.settings import Settings
from reproduce.runs.catalogue import FOLDER, record_paths
from reproduce.runs.experiment import Experiment
from reproduce.runs.plan import Run
from reproduce.runs.results import Results

log = logging.getLogger("deepexhaustive.reproduce")

JOBS_ON_A_GPU = 4
FROZEN_BYTES, FINE_TUNED_BYTES = 2**29, 5 * 2**30  # what a transformer adds to a job
RUNS_NAMED = 12
# Only the first seeds on these corpora were recorded on an otherwise idle machine.
TIMED_CORPORA, TIMED_SEEDS = ("genia", "jnlpba"), 3


@dataclass(frozen=True)
class Resources:
    """Where and how to train. None of this changes a run's key."""

    device: str = "auto"
    engine: str | None = None
    jobs: int | None = None
    scheduler: str | None = None


def complete(
    runs: Sequence[Run], recipe: str, machines: Resources, retrain: bool = False
) -> Results:
    """Reuse what is finished and train the rest. A failed run is reported and left out.

    The records are filed under `recipe` and their experiment's name.
    """
    results = Results(recipe)
    distinct = {run.folder: run for run in reversed(runs)}
    records: dict[Path, Record] = {}
    missing = []
    for run in runs:
        if distinct[run.folder] is not run:
            continue
        if run.record and not retrain:
            records[run.folder] = run.record
        else:
            missing.append(replace(run, record=None))
    for run, outcome in _train(missing, machines, retrain) if missing else ():
        if isinstance(outcome, Error):
            log.warning("%s failed: %s", run.label, outcome)
            results.failures.append(run.label)
        else:
            log.info("%s: finished in %s", run.label, _as_typed(run.folder))
            records[run.folder] = outcome
    for run in runs:
        if record := records.get(run.folder):
            results.records.setdefault((recipe, run.experiment.name), []).append(record)
    return results


def _as_typed(folder: Path) -> Path:
    """A folder as the user would type it."""
    return folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder


def _train(
    runs: list[Run], machines: Resources, retrain: bool
) -> Iterator[tuple[Run, Record | Error]]:
    # A cluster's workers choose their own devices.
    device, jobs = machines.device, len(runs)
    if not machines.scheduler:
        asked = machines.jobs and min(machines.jobs, len(runs))
        most = min(JOBS_ON_A_GPU, len(runs))
        job_bytes = max(_gpu_bytes(run.recipe.settings) for run in runs)
        transformer = any(run.recipe.settings.has_transformer for run in runs)
        device, jobs = share_device(device, asked, most, job_bytes, transformer)
        jobs = min(jobs, len(runs))
    seconds = {run: expected_seconds(run.experiment) or 0 for run in runs}
    _announce(seconds, device, None if machines.scheduler else jobs)

    here = jobs == 1 and not machines.scheduler
    options = RunOptions(
        device,
        machines.engine,
        None if here else 1,
        retrain,
        embed_vectors=False,
        show_progress=here,
    )
    train = partial(Run.train, options=options)
    if here:
        yield from ((run, attempt(train, run)) for run in runs)
    else:
        with executor(jobs, machines.scheduler) as pool:
            yield from outcomes(pool, train, sorted(runs, key=lambda run: -seconds[run]))


def _gpu_bytes(settings: Settings) -> int:
    """An estimate of what a run takes of a card's memory. A transformer counts as of base size."""
    if not settings.has_transformer:
        return JOB_BYTES
    return JOB_BYTES + (FINE_TUNED_BYTES if settings.transformer_rate else FROZEN_BYTES)


def _announce(seconds: dict[Run, float], device: str, jobs: int | None) -> None:
    labels = [run.label for run in seconds]
    more = f", and {len(labels) - RUNS_NAMED} more" if len(labels) > RUNS_NAMED else ""
    log.info("to train: %s%s", ", ".join(labels[:RUNS_NAMED]), more)
    notes = ["an interrupted run resumes"]
    if all(seconds.values()) and not device.startswith("gpu"):  # the recorded times are a CPU's
        wall = in_words(wall_seconds(seconds.values(), jobs or 1))
        sharing = f"with {jobs} at a time" if jobs else "of CPU work for the cluster to share"
        basis = "the recipe's recorded runs (fused engine, one core each)"
        notes.insert(0, f"about {wall} {sharing}, going by {basis}")
    if all(run.experiment.file.parent == FOLDER for run in seconds):
        notes.append("--recorded shows the committed results without training")
    log.info("%s", "; ".join(notes))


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
