"""Results of later papers, by the version of GENIA on which they were measured."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from deepexhaustive.model.file import BUNDLED_ENCODER
from deepexhaustive.settings import RECIPES, Recipe
from deepexhaustive.vectors.loading import BUNDLED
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


def extra_data(recipe: Recipe) -> dict[str, str]:
    """The text and the labels that a recipe learns from, beyond the training split."""
    text, labels = [], "none"
    if recipe.vectors in BUNDLED:
        text.append("10.8 million tokens for the word vectors")
    elif recipe.vectors != "none":
        text.append(f"that of {Path(recipe.vectors).name}")
    if recipe.init == BUNDLED_ENCODER:
        text.append("26.1 million tokens for the encoder")
    elif recipe.init:
        text.append(f"that of {recipe.init.name}")
        labels = f"any that {recipe.init.name} learned"
    return {"extra_text": " and ".join(text) or "none", "extra_labels": labels}
