"""Train the seeds of experiments that have no finished run yet, here or on a cluster.

Each seed is a `Job` of the package, in a folder that all tables and experiments share.
`_train_one` passes it to `run`, which resumes from any checkpoint and calls `fit`.
"""

import logging
import operator
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from functools import cache, partial
from itertools import count
from pathlib import Path
from statistics import fmean
from typing import Any

from deepexhaustive import corpora
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.devices import JOB_BYTES, share_device
from deepexhaustive.devices.backend import choose_engine
from deepexhaustive.errors import Error
from deepexhaustive.own_data.jobs import StoredRuns, has_stored_run, job_for, job_of_earlier_release
from deepexhaustive.own_data.user_corpus import UserCorpus
from deepexhaustive.recipes import BEYOND_THE_PAPER, Recipe, load_recipe
from deepexhaustive.reports.provenance import (
    Overlap,
    fingerprint,
    training_fingerprint,
    training_overlap,
)
from deepexhaustive.runs.job import Job, make_job
from deepexhaustive.runs.probe import Probe
from deepexhaustive.runs.record import Record
from deepexhaustive.runs.run import SCRATCH_NAME, RunFolder, RunOptions, run
from deepexhaustive.runtime.workers import attempt, executor, outcomes
from deepexhaustive.settings import Settings
from reproduce.experiment import FOLDER, Experiment, Options, file_name, naming_file, record_paths
from reproduce.experiment_files import first_stage, with_keys_for_flags

log = logging.getLogger("deepexhaustive.reproduce")

JOBS_ON_A_GPU = 4
FROZEN_BYTES, FINE_TUNED_BYTES = 2**29, 5 * 2**30  # what a base-size transformer adds to a job
MOST_RUNS_NAMED = 12
# Only the first seeds on these corpora were recorded on an otherwise idle machine.
TIMED_CORPORA, TIMED_SEEDS = ("genia", "jnlpba"), 3
_FROM_MAKE_JOB = ("data", "encoder", "initial")  # a job's other fields are sent to its worker

Jobs = Mapping[Experiment, Job]  # each experiment's job for seed 1
Folders = Mapping[Path, tuple[Experiment, Job]]  # what is trained in each folder


def make_jobs(experiments: Sequence[Experiment], options: Options) -> Jobs:
    """Load each experiment's corpus, vectors and initial model. Any first stage is trained now."""
    endings = (re.match(r"([0-9]+)-(\w+)", ending) for ending in _stored_folders(options.out))
    stored = {(int(found[1]), found[2]) for found in endings if found and not options.retrain}

    @cache
    def load(corpus: str | UserCorpus, dev_only: bool) -> Corpus | UserCorpus:
        if isinstance(corpus, UserCorpus):
            return replace(corpus, test=None) if dev_only and corpus.test else corpus
        return replace(corpora.load(corpus), test=[]) if dev_only else corpora.load(corpus)

    jobs, stages = {}, {}
    for experiment in experiments:
        if stage := first_stage(experiment):
            if stage.file not in stages:
                stages[stage.file] = _train_first_stage(stage, options)
            experiment = replace(
                experiment, settings={**experiment.settings, "init": stages[stage.file]}
            )
        corpus, recipe = load(experiment.corpus, experiment.dev_only), experiment.recipe
        with naming_file(experiment.file):
            if isinstance(corpus, Corpus):
                jobs[experiment] = make_job(corpus, recipe)
            else:
                jobs[experiment] = _own_job(corpus, recipe, stored)
    return jobs


def train(jobs: Jobs, options: Options) -> tuple[dict[str, list[Record]], list[str]]:
    """Each experiment's records by its name, and the labels of the runs that failed.

    Finished runs are reused. A run that fails does not stop the others.
    """
    planned = list(_plan(jobs, options))
    records: dict[Path, Record] = {}
    missing: dict[Path, tuple[Experiment, Job]] = {}
    for experiment, job, folder in planned:
        with suppress(Error):  # a damaged file is reported when its run is trained
            if not options.retrain and (record := folder.finished_record(job)):
                records[folder.path] = record
        if folder.path not in records:
            missing.setdefault(folder.path, (experiment, job))

    failures = []
    for path, outcome in _train_all(missing, options) if missing else ():
        label = _label(*missing[path])
        if isinstance(outcome, Record):
            shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
            log.info("%s: finished in %s", label, shown)
            records[path] = outcome
        else:
            log.warning("%s failed: %s", label, outcome)
            failures.append(label)

    by_name: dict[str, list[Record]] = {experiment.name: [] for experiment in jobs}
    for experiment, _, folder in planned:
        if folder.path in records:
            by_name[experiment.name].append(records[folder.path])
    return by_name, failures


def _train_all(missing: Folders, options: Options) -> Iterator[tuple[Path, Record | Error | None]]:
    device, workers = _device_and_workers([job.settings for _, job in missing.values()], options)
    seconds = {path: _expected_seconds(experiment) for path, (experiment, _) in missing.items()}
    _announce(missing, list(seconds.values()), device, None if options.scheduler else workers)

    here = workers == 1 and not options.scheduler
    how = RunOptions(
        device,
        options.engine,
        threads=None if here else 1,
        retrain=options.retrain,
        embed_vectors=False,
        scratch=options.out.absolute() / SCRATCH_NAME,
        show_progress=here,
    )
    tasks = {}
    for path, (experiment, job) in missing.items():
        recipe = replace(experiment.recipe, settings=job.settings)
        rest = {f.name: getattr(job, f.name) for f in fields(job) if f.name not in _FROM_MAKE_JOB}
        labelled = replace(how, label=_label(experiment, job))
        tasks[partial(_train_one, job.data, recipe, rest, path, labelled)] = path
    if here:
        yield from ((path, attempt(operator.call, task)) for task, path in tasks.items())
        return
    longest_first = sorted(tasks, key=lambda task: -seconds[tasks[task]])
    with executor(workers, options.scheduler) as pool:
        for task, outcome in outcomes(pool, operator.call, longest_first):
            yield tasks[task], outcome


def _train_one(
    corpus: Corpus, recipe: Recipe, rest: dict[str, Any], folder: Path, options: RunOptions
) -> Record | None:
    """A worker makes the job again from its parts, because the vectors are too large to send."""
    return run(replace(make_job(corpus, recipe), **rest), folder, options)


def _train_first_stage(stage: Experiment, options: Options) -> Path:
    """Train one seed, from which all seeds of the next stage start, and return its folder."""
    options = replace(options, seeds=1)
    jobs = make_jobs([stage], options)
    if failures := train(jobs, options)[1]:
        raise Error(f"not finished: {failures[0]}, which the other runs start from")
    ((_, _, folder),) = _plan(jobs, options)
    return folder.path


def _own_job(corpus: UserCorpus, recipe: Recipe, stored: StoredRuns) -> Job:
    """If only an earlier release has a stored run on a user's corpus, this is that run's job."""
    try:
        job = job_for(corpus, recipe)
        if has_stored_run(job, stored):
            return job
        return job_of_earlier_release(stored, corpus, recipe, None) or job
    except Error as error:
        raise Error(with_keys_for_flags(str(error))) from error


def training_overlaps(jobs: Jobs) -> dict[str, dict[str, Overlap]]:
    """By experiment and split, how much of the text the job or its initial model trains on."""
    by_data: dict[tuple[str, Path | None], dict[str, Overlap]] = {}
    found = {}
    for experiment, job in jobs.items():
        corpus, initial = job.data, job.initial
        if (data := (corpus.digest, experiment.recipe.init)) not in by_data:
            known = None
            if initial:
                known = training_fingerprint(initial.training_sentences, initial.about.data)
            known = fingerprint((example.words for example in corpus.train), known)
            by_data[data] = {
                split: training_overlap(split, (example.words for example in examples), known)
                for split, examples in (("dev", corpus.dev), ("test", corpus.test))
            }
        found[experiment.name] = by_data[data]
    return found


# A run's folder is named STEM-seedN-KEY[-epochsN][-codeN]. It is found by what follows "-seed",
# so experiments that train the same model share it, whatever their names.


def _plan(jobs: Jobs, options: Options) -> Iterator[tuple[Experiment, Job, RunFolder]]:
    """The job and the folder of each seed of each experiment."""
    folders = _stored_folders(options.out)
    for experiment, first in jobs.items():
        probe = Probe(first, choose_engine(options.engine))
        stem = options.out.absolute() / file_name(experiment.stem)[:60]
        for seed in range(1, (options.seeds or 1) + 1):
            job = replace(first, seed=seed)
            ending = f"{seed}-{job.key}{_unusual_cap(experiment.recipe.settings)}"
            if not (folder := _matching_folder(job, probe, ending, folders)):
                endings = (f"{ending}-code{n}" if n > 1 else ending for n in count(1))
                free = next(each for each in endings if each not in folders)
                folder = RunFolder(folders.setdefault(free, Path(f"{stem}-seed{free}")))
            yield experiment, job, folder


def _stored_folders(out: Path) -> dict[str, Path]:
    paths = sorted(out.absolute().glob("*-seed*"))
    return {path.name.rpartition("-seed")[2]: path for path in paths}


def _matching_folder(
    job: Job, probe: Probe, ending: str, folders: Mapping[str, Path]
) -> RunFolder | None:
    """The folder of this job under the current code. Runs of other code keep their own folders."""
    for each, path in folders.items():
        if each.partition("-code")[0] == ending:
            folder = RunFolder(path)
            try:
                is_empty = not folder.origins
            except Error:  # a damaged file is reported when its run is trained
                return folder
            if is_empty or not folder.differences(job, probe):
                return folder
    return None


def _unusual_cap(settings: Settings) -> str:
    """A job's key omits the cap on epochs, so the folder's name states any but the recipe's."""
    recipes = (load_recipe(name).settings for name in BEYOND_THE_PAPER)
    usual = next((r for r in recipes if replace(settings, epochs=r.epochs) == r), Settings())
    return "" if settings.epochs == usual.epochs else f"-epochs{settings.epochs}"


def _label(experiment: Experiment, job: Job) -> str:
    return f"{experiment.name} seed {job.seed}"


def _device_and_workers(runs: Sequence[Settings], options: Options) -> tuple[str, int]:
    if options.scheduler:  # a cluster's workers choose their own devices
        return options.device, len(runs)
    transformers = [settings for settings in runs if settings.has_transformer]
    extra_bytes = (FINE_TUNED_BYTES if s.transformer_rate else FROZEN_BYTES for s in transformers)
    job_bytes = JOB_BYTES + max(extra_bytes, default=0)
    asked, most = options.jobs and min(options.jobs, len(runs)), min(JOBS_ON_A_GPU, len(runs))
    device, workers = share_device(options.device, asked, most, job_bytes, bool(transformers))
    return device, min(workers, len(runs))


def _announce(missing: Folders, seconds: list[float], device: str, workers: int | None) -> None:
    labels = [_label(*run) for run in missing.values()]
    if len(labels) > MOST_RUNS_NAMED:
        labels[MOST_RUNS_NAMED:] = [f"and {len(labels) - MOST_RUNS_NAMED} more"]
    log.info("to train: %s", ", ".join(labels))
    notes = [forecast(seconds, device, workers), "an interrupted run resumes"]
    if all(e.file is None or e.file.parent == FOLDER for e, _ in missing.values()):
        notes.append("--recorded shows the committed results without training")
    log.info("%s", "; ".join(filter(None, notes)))


def forecast(seconds: Iterable[float], device: str, workers: int | None) -> str:
    """How long runs of these recorded durations take. `workers` is None for a cluster."""
    seconds = sorted(seconds, reverse=True)
    if not all(seconds) or device.startswith("gpu"):  # the recorded times are from a CPU
        return ""
    busy_until = [0.0] * (workers or 1)
    for duration in seconds:  # a free worker takes the longest run that is left
        busy_until[busy_until.index(min(busy_until))] += duration
    minutes = max(1, round(max(busy_until) / 60))
    time = f"{minutes} min" if minutes < 120 else f"{minutes / 60:.1f} h"
    sharing = f"with {workers} at a time" if workers else "of CPU work for the cluster to share"
    return f"about {time} {sharing}, judging by the recorded runs (fused engine, one core each)"


def _expected_seconds(experiment: Experiment) -> float:
    """The mean time of the most similar recorded runs, up to the cap on epochs. 0 if unknown."""
    corpus = experiment.corpus
    if not isinstance(corpus, str) or not corpus.startswith(TIMED_CORPORA):
        return 0
    for name in (experiment.stem, corpus, "genia") if corpus in TIMED_CORPORA else ("genia",):
        if paths := list(record_paths(f"{experiment.recipe_name}/{name}").values())[:TIMED_SEEDS]:
            cap = experiment.recipe.settings.epochs
            return fmean(sum(_epoch_seconds(path)[:cap]) for path in paths)
    return 0


@cache
def _epoch_seconds(path: Path) -> list[float]:
    return [epoch.seconds for epoch in Record.load(path).history]
