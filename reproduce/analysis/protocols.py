"""Ways to score the same predictions. Only the standard one is comparable with other papers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean
from typing import Literal

from deepexhaustive.decoding import Predictions, decode
from deepexhaustive.metrics import Counts, Span, count, count_by
from deepexhaustive.settings import Overlaps, Settings
from reproduce.published import Figures

Sides = tuple[set[Span], set[Span]]  # gold, predicted


@dataclass(frozen=True)
class Output:
    """A run's predictions on one split, with the recall that the paper gives for them."""

    predictions: Predictions
    settings: Settings
    published_recall: float | None


@lru_cache(maxsize=64)
def _decoded(found: Predictions, threshold: float | None, overlaps: Overlaps) -> dict[Span, float]:
    return decode(found.regions, found.probabilities, found.labels, threshold, overlaps)


def _everything(output: Output) -> Sides:
    found, settings = output.predictions, output.settings
    return set(found.gold), set(_decoded(found, settings.threshold, settings.overlaps))


def _short_mentions(output: Output) -> Sides:
    gold, predicted = _everything(output)
    return {span for span in gold if span.end - span.start <= output.settings.max_region}, predicted


def _gold_regions(output: Output) -> Sides:
    gold, _ = _short_mentions(output)
    regions = {span[:3] for span in gold}
    # Overlaps are left alone: a region that is not scored must not push out one that is.
    labelled = _decoded(output.predictions, output.settings.threshold, "any")
    return gold, {span for span in labelled if span[:3] in regions}


def _most_probable(output: Output) -> Sides:
    found, settings = output.predictions, output.settings
    scores = _decoded(found, settings.threshold, settings.overlaps)
    gold, kept, correct = set(found.gold), set(), 0
    for span in sorted(scores, key=scores.__getitem__, reverse=True):
        if output.published_recall and 100 * correct >= output.published_recall * len(gold):
            break
        kept.add(span)
        correct += span in gold
    return gold, kept


@dataclass(frozen=True)
class ScoringProtocol:
    """Which spans are compared, in what unit, and how the types of mentions are averaged."""

    name: str
    description: str
    select: Callable[[Output], Sides] = _everything
    unit: Literal["mention", "token"] = "mention"
    mean: Literal["micro", "macro", "weighted"] = "micro"

    def count(self, gold: set[Span], predicted: set[Span]) -> list[Counts]:
        """The counts whose scores are averaged: one for each type, or one for all together."""
        if self.unit == "token":
            true, guessed = _tokens(gold), _tokens(predicted)
            return [Counts(len(true), len(guessed), len(true & guessed))]
        if self.mean == "micro" or not gold:
            return [count(gold, predicted)]
        return list(count_by(lambda span: span.type, gold, predicted).values())

    def score(self, counts: Sequence[Counts]) -> Figures:
        weights = [c.gold for c in counts] if self.mean == "weighted" and counts[1:] else None
        return {name: fmean([getattr(c, name) for c in counts], weights) for name in "prf"}


def _tokens(spans: set[Span]) -> set[tuple[int, int, str]]:
    return {(unit, i, type_) for unit, start, end, type_ in spans for i in range(start, end)}


STANDARD = ScoringProtocol(
    "standard", "Exact span and type, micro-averaged. Every prediction and gold mention counts."
)
RAISED_THRESHOLD = ScoringProtocol(
    "raised threshold",
    "Each run's least probable predictions are dropped until its overall recall is down to "
    "the paper's. A run whose recall is lower already keeps them all.",
    _most_probable,
)
GOLD_REGIONS = ScoringProtocol(
    "gold regions only",
    "Only the enumerated regions that are gold mentions are scored. A false alarm elsewhere "
    "goes uncounted, as does a mention longer than the region size.",
    _gold_regions,
)
GOLD_REGIONS_WEIGHTED = ScoringProtocol(
    "gold regions only, support-weighted",
    "Only the enumerated regions that are gold mentions are scored, so a false alarm elsewhere "
    "goes uncounted. P, R and F are means over types, weighted by their gold mentions.",
    _gold_regions,
    mean="weighted",
)
PROTOCOLS = (
    STANDARD,
    GOLD_REGIONS,
    GOLD_REGIONS_WEIGHTED,
    ScoringProtocol(
        "long mentions left out",
        "Gold mentions longer than the region size are not counted as missed.",
        _short_mentions,
    ),
    RAISED_THRESHOLD,
    ScoringProtocol(
        "token level", "Each token of a mention is scored, with its type.", unit="token"
    ),
    ScoringProtocol("macro mean", "P, R and F are each the plain mean over types.", mean="macro"),
    ScoringProtocol(
        "support-weighted mean",
        "P, R and F are each the mean over types, weighted by their gold mentions.",
        mean="weighted",
    ),
)
