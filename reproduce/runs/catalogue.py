"""The experiments' settings, and where their committed records lie."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from deepexhaustive import corpora
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.settings import Recipe, load_recipe

_INSTALLED = Path(__file__).parents[1] / "experiments"
FOLDER = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[2] / "experiments"
RECORDS = FOLDER / "records"


@dataclass(frozen=True)
class Experiment:
    corpus: str
    recipe: Recipe


def load_experiment(name: str, recipe: str, epochs: int | None = None) -> Experiment:
    """An experiment's file names its corpus. Its other keys change the recipe's settings."""
    changes = tomllib.loads((FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
    corpus = changes.pop("corpus")
    return Experiment(corpus, load_recipe(recipe, **changes, epochs=epochs))


@cache
def load_corpus(name: str) -> Corpus:
    return corpora.load(name)


def record_paths(experiment: str, recipe: str) -> dict[int, Path]:
    """An experiment's committed records, by seed and in its order."""
    paths = (RECORDS / recipe).glob(f"{experiment}-seed*.json.xz")
    seeds = {int(p.name.removesuffix(".json.xz").rpartition("-seed")[2]): p for p in paths}
    return dict(sorted(seeds.items()))
