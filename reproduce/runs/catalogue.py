"""The experiments' files, corpora, jobs and committed records."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from deepexhaustive import corpora
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.errors import Error
from deepexhaustive.own_data.user_corpus import UserCorpus
from deepexhaustive.reports.provenance import (
    Overlap,
    fingerprint,
    training_fingerprint,
    training_overlap,
)
from reproduce.runs.experiment import Experiment, blaming, read_experiments

if TYPE_CHECKING:
    from deepexhaustive.own_data.jobs import StoredRuns
    from deepexhaustive.runs.job import Job

_INSTALLED = Path(__file__).parents[1] / "experiments"
FOLDER = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[2] / "experiments"
RECORDS = FOLDER / "records"
# A reader's advice names the flags of `deepexhaustive train`, which are keys in an experiment.
_KEYS_FOR_FLAGS = {
    "--from": "format",
    "--skip-bad": "skip_bad",
    "--tag-names": "tag_names",
    "--types": "types",
    "--marks": "marks",
}


def experiment_file(name: str) -> Path:
    return FOLDER / f"{name}.toml"


def load_experiment(name: str, recipe: str) -> Experiment:
    """One of the project's experiments that has no grid."""
    (experiment,) = read_experiments([experiment_file(name)], recipe)
    return experiment


@cache
def load_corpus(name: str) -> Corpus:
    return corpora.load(name)


def load_corpora(experiments: Iterable[Experiment]) -> dict[Experiment, Corpus]:
    """Each experiment's corpus, as its runs learn it."""
    return {
        each: _built_in(each.corpus, each.dev_only)
        if isinstance(each.corpus, str)
        else first_job(each).data
        for each in experiments
    }


def first_job(experiment: Experiment, begun: "StoredRuns" = frozenset()) -> "Job":
    """The job of an experiment's first seed, which is cached on the experiment.

    If `begun` has a run of it only from an earlier release, this is that release's job.
    """
    # Chainer imports slowly.
    from deepexhaustive.own_data.jobs import has_stored_run, job_for, job_of_earlier_release
    from deepexhaustive.runs.job import make_job

    if experiment.job:
        return experiment.job
    own, recipe = experiment.corpus, experiment.recipe
    if isinstance(own, str):
        corpus = _built_in(own, experiment.dev_only)
        with blaming(experiment.file):
            experiment.job = make_job(corpus, recipe)
        return experiment.job
    own = _without_test(own) if experiment.dev_only and own.test else own
    try:
        job = job_for(own, recipe)
        earlier = (
            None if has_stored_run(job, begun) else job_of_earlier_release(begun, own, recipe, None)
        )
    except Error as error:
        message = str(error)
        for flag, key in _KEYS_FOR_FLAGS.items():
            message = message.replace(flag, f"the corpus's key {key}")
        raise Error(f"{experiment.file}: {message}") from error
    experiment.job = earlier or job
    return experiment.job


@cache
def _built_in(name: str, dev_only: bool) -> Corpus:
    return replace(load_corpus(name), test=[]) if dev_only else load_corpus(name)


@lru_cache(maxsize=8)
def _without_test(own: UserCorpus) -> UserCorpus:
    return replace(own, test=None)


def record_paths(experiment: str, recipe: str) -> dict[int, Path]:
    """An experiment's committed records in the folder `recipe`, by seed and in its order."""
    named = {path: path.name.rpartition("-seed") for path in (RECORDS / recipe).glob("*.json.xz")}
    seeds = {
        int(ending.removesuffix(".json.xz")): path
        for path, (name, _, ending) in named.items()
        if name == experiment
    }
    return dict(sorted(seeds.items()))


def training_overlaps(experiments: Iterable[Experiment]) -> dict[Experiment, dict[str, Overlap]]:
    """How much of each experiment's dev and test text is in its or its initial model's training."""
    by_data: dict[tuple[str, Path | None], dict[str, Overlap]] = {}
    found = {}
    for experiment in experiments:
        job = first_job(experiment)
        corpus, start = job.data, job.initial
        if (data := (corpus.digest, experiment.recipe.init)) not in by_data:
            known = None
            if start:
                known = training_fingerprint(start.training_sentences, start.about.data)
            known = fingerprint((example.words for example in corpus.train), known)
            by_data[data] = {
                split: training_overlap(split, (example.words for example in examples), known)
                for split, examples in (("dev", corpus.dev), ("test", corpus.test))
            }
        found[experiment] = by_data[data]
    return found
