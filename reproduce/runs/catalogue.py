"""Where experiments' files, corpora and committed records are found."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from deepexhaustive import corpora
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.corpora.own import prepare_corpus, read_own
from deepexhaustive.errors import Error
from deepexhaustive.text.tokens import DEFAULT_TOKENISER
from reproduce.runs.experiment import Experiment, OwnCorpus, read_experiments

_INSTALLED = Path(__file__).parents[1] / "experiments"
FOLDER = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[2] / "experiments"
RECORDS = FOLDER / "records"
# A reader's advice names the flags of `deepexhaustive train`, which are keys in an experiment.
_KEYS_FOR_FLAGS = {"--from": "format", "--skip-bad": "skip_bad", "--tag-names": "tag_names"}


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
    """Each experiment's corpus. Those that are alike are read once."""
    load_once = cache(_load)
    return {
        # The region size only decides what is said about the mentions in a user's files.
        e: load_once(
            e.corpus, 0 if isinstance(e.corpus, str) else e.recipe.settings.max_region, e.dev_only
        )
        for e in experiments
    }


def _load(source: str | OwnCorpus, max_region: int, dev_only: bool) -> Corpus:
    if isinstance(source, str):
        corpus = load_corpus(source)
        return replace(corpus, test=[]) if dev_only else corpus
    try:
        own = read_own(
            source.train,
            source.dev or None,
            None if dev_only else source.test or None,
            format=source.format,
            skip_bad=source.skip_bad,
            tag_names=source.tag_names,
        )
        return prepare_corpus(own, max_region, DEFAULT_TOKENISER, source.language)
    except Error as error:
        message = str(error)
        for flag, key in _KEYS_FOR_FLAGS.items():
            message = message.replace(flag, f"the corpus's key {key}")
        raise Error(message) from error


def record_paths(experiment: str, recipe: str) -> dict[int, Path]:
    """An experiment's committed records in the folder `recipe`, by seed and in its order."""
    named = {path: path.name.rpartition("-seed") for path in (RECORDS / recipe).glob("*.json.xz")}
    seeds = {
        int(ending.removesuffix(".json.xz")): path
        for path, (name, _, ending) in named.items()
        if name == experiment
    }
    return dict(sorted(seeds.items()))
