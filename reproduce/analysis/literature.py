"""Results of later papers, by the version of GENIA on which they were measured."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from deepexhaustive.settings import RECIPES
from reproduce.runs.catalogue import experiment_file
from reproduce.runs.experiment import Experiment, read_experiments


@dataclass(frozen=True)
class Published:
    """A system's F on a test set, as its authors give it. docs/credits.md has the references."""

    name: str
    f: float
    uses_transformer: bool


LATER_PAPERS = {
    "genia-lu-roth": [
        Published("Second-best path (Shibuya and Hovy, 2020)", 77.36, uses_transformer=False),
        Published("Pyramid (Wang et al., 2020)", 77.78, uses_transformer=False),
        Published("Pyramid with BERT (Wang et al., 2020)", 79.19, uses_transformer=True),
    ],
    "genia-shen": [
        Published("W2NER (Li et al., 2022)", 81.39, uses_transformer=True),
    ],
}


def literature_experiments(
    corpora: Iterable[str] = LATER_PAPERS,
    recipes: Sequence[str] = RECIPES,
    overrides: Mapping[str, Any] | None = None,
) -> list[Experiment]:
    """Each recipe on each version."""
    return [
        replace(experiment, name=f"{corpus}, {experiment.recipe_name}")
        for corpus in corpora
        for recipe in recipes
        for experiment in read_experiments([experiment_file(corpus)], recipe, overrides)
    ]
