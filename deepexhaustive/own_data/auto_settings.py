"""Choose the recipe, region size and overlaps from the data, unless the user gives them."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from deepexhaustive.documents import Document
from deepexhaustive.model.encoder import SIZES
from deepexhaustive.recipes import Recipe, load_recipe
from deepexhaustive.runs.fine_tuning import USUAL_REHEARSAL
from deepexhaustive.settings import MAX_REGION
from deepexhaustive.text.examples import Example
from deepexhaustive.text.tokens import DEFAULT_TOKENISER, TOKENISERS
from deepexhaustive.vectors.loading import open_vectors

COVERED = 0.995  # of the training mentions, by the region size
STRAY_OVERLAPS = 0.002  # this share of a flat corpus's mentions may overlap by mistake
ENOUGH_TO_FLATTEN = 1000  # mentions; fewer do not make a nested initial model flat

# These are about 18% of the words of English prose, and under 1% of Danish.
_ENGLISH = {"the", "of", "and", "to", "with", "that", "this", "from", "were", "are", "which"}
ENGLISH_SHARE = 0.04
# Leaving out MEDLINE's 100 commonest words, its next 4,900 are 73% to 86% of biomedical corpora,
# about 60% of abstracts from other sciences, and 49% of novels.
_TYPICAL_RANKS = range(100, 5000)
BIOMEDICAL_SHARE = 0.67

BIOMEDICAL, ENGLISH, OTHER = "biomedical English", "general English", "not English"


def best_recipe(
    documents: Iterable[Document], language: str, changes: Mapping[str, Any], has_vectors: bool
) -> tuple[str, str]:
    """The name of the best recipe that allows the user's changes and vectors, and why it is so."""
    kind = kind_of_text(documents, language)
    over_transformer = "multilingual" if kind == OTHER else "transformer"
    if changes.get("transformer", "none") != "none" or changes.get("transformer_rate"):
        return over_transformer, "a transformer is asked for"
    if has_vectors:
        return "tuned", "vectors are given"
    if kind != BIOMEDICAL:
        return "tuned" if "transformer" in changes else over_transformer, f"the text is {kind}"
    encoder = load_recipe("pretrained").settings
    for name in SIZES:
        if name in changes and changes[name] != getattr(encoder, name):
            return "tuned", f"the pretrained encoder has another value of {name}"
    return "pretrained", f"the text is {kind}"


def kind_of_text(documents: Iterable[Document], language: str) -> str:
    """`BIOMEDICAL`, `ENGLISH` or `OTHER`."""
    tokens = Counter(w for d in documents for w in TOKENISERS[DEFAULT_TOKENISER].findall(d.text))
    words = {word: n for word, n in tokens.items() if any(map(str.isalpha, word))}
    english = sum(n for word, n in words.items() if word.lower() in _ENGLISH)
    if language != "en" or english <= ENGLISH_SHARE * sum(words.values()):
        return OTHER
    rows = open_vectors("medline-subwords").rows  # from the most frequent word down
    ranks = [(rows.get(w.lower(), rows.get(w, len(rows))), n) for w, n in words.items()]
    typical = sum(n for rank, n in ranks if rank in _TYPICAL_RANKS)
    rarer = sum(n for rank, n in ranks if rank >= _TYPICAL_RANKS.stop)
    return BIOMEDICAL if typical >= BIOMEDICAL_SHARE * (typical + rarer) else ENGLISH


def settings_for(
    train: Sequence[Example], recipe: Recipe, known_types: Collection[str]
) -> dict[str, Any]:
    """The settings that suit the training data, unless the recipe fixes them."""
    asked = {
        "max_region": max(recipe.settings.max_region, _covering_size(train)),
        "overlaps": _overlaps(train, recipe.settings.overlaps, known_types),
        "rehearsal": USUAL_REHEARSAL if known_types else 0,
    }
    return {name: value for name, value in asked.items() if name not in recipe.fixed}


def _covering_size(train: Sequence[Example]) -> int:
    lengths = sorted(end - start for example in train for start, end, _ in example.spans)
    return min(lengths[math.ceil(COVERED * len(lengths)) - 1], MAX_REGION)


def _overlaps(train: Sequence[Example], usual: str, known_types: Collection[str]) -> str:
    overlapping = total = 0
    for example in train:
        reached = 0
        for start, end in sorted({span[:2] for span in example.spans}):
            overlapping += start < reached
            total, reached = total + 1, max(reached, end)
    if overlapping > STRAY_OVERLAPS * total:
        return usual if usual in ("any", "nested") else "nested"
    is_partial = all(example.unannotated.intersection(known_types) for example in train)
    if known_types and usual != "none" and (is_partial or total < ENOUGH_TO_FLATTEN):
        return usual  # the corpus does not show whether the model's own types nest
    if usual == "none" and {span[2] for e in train for span in e.spans} <= set(known_types):
        return usual
    # Flat files of genes and flat files of diseases do not say whether a disease may hold a gene.
    return "other_types" if all(example.unannotated for example in train) else "none"
