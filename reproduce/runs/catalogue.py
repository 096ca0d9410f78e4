"""The experiments that come with the project, and where their committed records lie."""

from functools import cache
from pathlib import Path

from deepexhaustive import corpora
from deepexhaustive.corpora.corpus import Corpus
from reproduce.runs.experiment import Experiment, read_experiments

_INSTALLED = Path(__file__).parents[1] / "experiments"
FOLDER = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[2] / "experiments"
RECORDS = FOLDER / "records"


def experiment_file(name: str) -> Path:
    return FOLDER / f"{name}.toml"


def load_experiment(name: str, recipe: str) -> Experiment:
    """One of the project's experiments that has no grid."""
    (experiment,) = read_experiments([experiment_file(name)], recipe)
    return experiment


@cache
def load_corpus(name: str) -> Corpus:
    return corpora.load(name)


def record_paths(experiment: str, recipe: str) -> dict[int, Path]:
    """An experiment's committed records in the folder `recipe`, by seed and in its order."""
    named = {path: path.name.rpartition("-seed") for path in (RECORDS / recipe).glob("*.json.xz")}
    seeds = {
        int(ending.removesuffix(".json.xz")): path
        for path, (name, _, ending) in named.items()
        if name == experiment
    }
    return dict(sorted(seeds.items()))
