"""Train the runs that a table needs and that are not in the folder of runs."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from deepexhaustive.errors import Error
from deepexhaustive.runtime.devices import available_cores, choose_device
from deepexhaustive.runtime.workers import attempt, executor, outcomes
from deepexhaustive.training.job import Job, finished_record
from deepexhaustive.training.record import Record
from reproduce.runs.forecast import expected_seconds, in_words, wall_seconds
from reproduce.runs.plan import Run
from reproduce.runs.results import Results

log = logging.getLogger("deepexhaustive.reproduce")

JOBS_ON_A_GPU = 4


@dataclass(frozen=True)
class Machines:
    """Where and how to train. None of this changes a run's key."""

    device: str = "auto"
    engine: str | None = None
    jobs: int | None = None
    scheduler: str | None = None


def complete(runs: Mapping[Run, Job], recipe: str, machines: Machines) -> Results:
    """Reuse what is finished and train the rest. A failed run is reported and left out."""
    results = Results(recipe)
    records = {run: attempt(partial(finished_record, job), run.folder) for run, job in runs.items()}
    missing = [run for run in runs if not isinstance(records[run], Record)]
    for run, outcome in _train(missing, recipe, machines) if missing else ():
        if isinstance(outcome, Error):
            log.warning("%s failed: %s", run.label, outcome)
            results.failures.append(run.label)
        else:
            log.info("%s: finished in %s", run.label, _shown(run.folder))
            records[run] = outcome
    for run, record in records.items():
        if isinstance(record, Record):
            results.records.setdefault((recipe, run.experiment), []).append(record)
    return results


def _train(
    runs: list[Run], recipe: str, machines: Machines
) -> Iterator[tuple[Run, Record | Error]]:
    # A cluster's workers choose their own devices.
    device = machines.device if machines.scheduler else choose_device(machines.device)
    room = available_cores() if device == "cpu" else min(available_cores(), JOBS_ON_A_GPU)
    jobs = min(machines.jobs or room, len(runs))
    caps = {run.experiment: run.settings.epochs for run in runs}
    seconds = {name: expected_seconds(name, recipe, cap) or 0 for name, cap in caps.items()}
    _announce(runs, seconds, None if machines.scheduler else jobs)

    here = jobs == 1 and not machines.scheduler
    train = partial(Run.train, device=device, engine=machines.engine, in_worker=not here)
    if here:
        yield from ((run, attempt(train, run)) for run in runs)
    else:
        with executor(jobs, machines.scheduler) as pool:
            yield from outcomes(pool, train, sorted(runs, key=lambda r: -seconds[r.experiment]))


def _announce(runs: list[Run], seconds: dict[str, float], jobs: int | None) -> None:
    log.info("to train: %s", ", ".join(run.label for run in runs))
    if all(seconds.values()):
        wall = wall_seconds([seconds[run.experiment] for run in runs], jobs or 1)
        log.info(
            "about %s %s, going by the recorded runs (fused engine, one core each); "
            "an interrupted run resumes, and --recorded needs no training",
            in_words(wall),
            f"with {jobs} at a time" if jobs else "of work for the cluster to share",
        )


def _shown(folder: Path) -> Path:
    return folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
