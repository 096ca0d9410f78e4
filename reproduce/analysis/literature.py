"""Results of later papers, by the corpus on which they were measured."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from deepexhaustive.recipes import Recipe
from deepexhaustive.runs.headers import BUNDLED_ENCODER
from deepexhaustive.vectors.loading import BUNDLED
from reproduce.runs.catalogue import experiment_file
from reproduce.runs.experiment import Experiment, first_stage, read_experiments


@dataclass(frozen=True)
class Published:
    """A system's F on a test set, as its authors give it. docs/credits.md has the references."""

    name: str
    f: float
    uses_transformer: bool


@dataclass(frozen=True)
class Benchmark:
    """A corpus's published results, what a reader must know of it, and our recipes for it."""

    published: Sequence[Published]
    notes: Sequence[str]
    recipes: Sequence[str] = ("paper", "tuned", "pretrained", "combined")


# By the name of the corpus, which is also that of its file in experiments/.
BENCHMARKS = {
    "genia-lu-roth": Benchmark(
        [
            Published("Second-best path (Shibuya and Hovy, 2020)", 77.36, uses_transformer=False),
            Published("Pyramid (Wang et al., 2020)", 77.78, uses_transformer=False),
            Published("Pyramid with BERT (Wang et al., 2020)", 79.19, uses_transformer=True),
        ],
        [
            "The mentions are those of Lu and Roth (2015), in our tokens, which differ from "
            "theirs in 155 of the 1,855 test sentences."
        ],
    ),
    "genia-shen": Benchmark(
        [Published("W2NER (Li et al., 2022)", 81.39, uses_transformer=True)],
        [
            "The sentences, tokens and mentions are those of Shen et al. (2021). Tokens end at the "
            "corpus's tags, which tells every system where a mention may end.",
            "Its dev sentences, but not its test sentences, are in the unlabelled text of our "
            "bundled word vectors.",
        ],
    ),
    "biored": Benchmark(
        [
            Published("PubMedBERT-CRF (Luo et al., 2023)", 89.3, uses_transformer=True),
            Published("AIONER (Luo et al., 2023)", 91.3, uses_transformer=True),
        ],
        [
            "These are the runs behind the bundled model biored. They share one first stage. "
            "AIONER also learns from other corpora.",
            "We score spans of tokens, in sentences that no mention crosses.",
            "The test abstracts, without labels, are in the text of our bundled word vectors and "
            "encoder.",
        ],
        recipes=["pretrained"],
    ),
}


def literature_experiments(
    corpora: Iterable[str] = BENCHMARKS,
    recipe: str | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> list[Experiment]:
    """Each corpus with each of its recipes, or the one named, unless its file fixes another."""
    return [
        replace(experiment, name=f"{corpus}, {experiment.recipe_name}")
        for corpus in corpora
        for name in ([recipe] if recipe else BENCHMARKS[corpus].recipes)
        for experiment in read_experiments([experiment_file(corpus)], name, overrides)
        if experiment.recipe_name == Path(name).name
    ]


def resources(recipe: Recipe) -> dict[str, Any]:
    """Whether a recipe has a transformer, and what it learns from beyond the training split."""
    transformer = recipe.settings.transformer != "none"
    if stage := first_stage(recipe):
        return resources(stage.recipe) | {"extra_labels": f"those of the corpus {stage.corpus}"}
    text = [f"that of {recipe.settings.transformer}"] if transformer else []
    labels = "none"
    if recipe.vectors in BUNDLED:
        text.append("10.8 million tokens for the word vectors")
    elif recipe.vectors != "none":
        text.append(f"that of {Path(recipe.vectors).name}")
    if recipe.init == BUNDLED_ENCODER:
        text.append("26.1 million tokens for the encoder")
    elif recipe.init:
        text.append(f"that of {recipe.init.name}")
        labels = f"any that {recipe.init.name} learned"
    return {
        "transformer": transformer,
        "extra_text": " and ".join(text) or "none",
        "extra_labels": labels,
    }
