"""Where experiments' files, corpora and committed records are found."""

from collections.abc import Container, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from deepexhaustive import corpora
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.errors import Error
from reproduce.runs.experiment import Experiment, blaming, read_experiments

if TYPE_CHECKING:
    from deepexhaustive.training.job import Job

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
_jobs: "WeakKeyDictionary[Experiment, Job[Corpus]]" = WeakKeyDictionary()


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
        each: _built_in(each) if isinstance(each.corpus, str) else first_job(each).data
        for each in experiments
    }


def first_job(experiment: Experiment, begun: Container[str] = ()) -> "Job[Corpus]":
    """The job of an experiment's first seed, made once. `begun` has the keys of existing runs."""
    from deepexhaustive.training.job import begun_earlier, make_job  # Chainer imports slowly

    if experiment not in _jobs:
        own, recipe = experiment.corpus, experiment.recipe
        if isinstance(own, str):
            corpus = _built_in(experiment)
            with blaming(experiment.file):
                return _jobs.setdefault(experiment, make_job(corpus, recipe))
        own = replace(own, test=None) if experiment.dev_only and own.test else own
        try:
            job = make_job(own, recipe)
            earlier = begun and job.key not in begun and begun_earlier(begun, own, recipe, 1)
        except Error as error:
            message = str(error)
            for flag, key in _KEYS_FOR_FLAGS.items():
                message = message.replace(flag, f"the corpus's key {key}")
            raise Error(f"{experiment.file}: {message}") from error
        _jobs[experiment] = earlier or job
    return _jobs[experiment]


def _built_in(experiment: Experiment) -> Corpus:
    corpus = load_corpus(str(experiment.corpus))
    return replace(corpus, test=[]) if experiment.dev_only else corpus


def record_paths(experiment: str, recipe: str) -> dict[int, Path]:
    """An experiment's committed records in the folder `recipe`, by seed and in its order."""
    named = {path: path.name.rpartition("-seed") for path in (RECORDS / recipe).glob("*.json.xz")}
    seeds = {
        int(ending.removesuffix(".json.xz")): path
        for path, (name, _, ending) in named.items()
        if name == experiment
    }
    return dict(sorted(seeds.items()))
