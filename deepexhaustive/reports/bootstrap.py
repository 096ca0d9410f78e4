"""Confidence intervals and paired tests for F, from a bootstrap over documents and seeds.

`evaluate`, `score`, `compare`, experiments and the paper's tables all use this one test.

A system's *tallies* are (S, D, 3) integers: for each of S seeds and D documents, the numbers of
gold, predicted and correct mentions. Its score is the mean over seeds of the micro-averaged F.
Whole documents are sampled, because the mentions of one abstract repeat and are not independent.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass

import numpy as np

from deepexhaustive.metrics import Span

RESAMPLES = 2000
CONFIDENCE = 95
# With fewer units to sample than this, an interval is much too narrow, so we give none.
FEWEST_PARTS = 10
# With fewer than this, it is still somewhat too narrow, and the report says so.
ENOUGH_PARTS = 30
# Few, long runs of sentences keep repeated mentions together, as documents would.
MOST_RUNS = 50
_CHOICES_AT_ONCE = 1_000_000  # keeps the memory small however many documents there are


@dataclass(frozen=True)
class Difference:
    """One F-score minus another, with its interval and its two-sided p-value."""

    value: float
    low: float
    high: float
    p_value: float


@dataclass(frozen=True)
class Resampling:
    """What the bootstrap sampled: `count` "documents", "runs of sentences" or "sentences".

    Only the units that contain a gold or a predicted mention are counted.
    """

    unit: str
    count: int

    def __str__(self) -> str:
        if self.count < FEWEST_PARTS:
            return f"No interval: it takes at least {FEWEST_PARTS} sentences with mentions."
        notes = [f"Interval: from {RESAMPLES:,} bootstrap samples of {self.count:,} {self.unit}."]
        if self.unit != "documents":
            notes.append("There are too few documents, so it is valid for these, not for new ones.")
        if self.count < ENOUGH_PARTS:
            notes.append(f"With fewer than {ENOUGH_PARTS} to sample, it is somewhat too narrow.")
        return " ".join(notes)

    def as_dict(self) -> dict[str, object]:
        return {**vars(self), "samples": RESAMPLES, "confidence": CONFIDENCE}


def resampling_units(
    documents: Sequence[int], gold_sentences: Sequence[int]
) -> tuple[str, Sequence[int]]:
    """Choose what to resample: whole documents if there are enough, or else runs of sentences.

    Args:
        documents: The document number of each sentence.
        gold_sentences: The sentence number of each gold mention.

    Returns:
        The name of the unit, as in `Resampling`, and the unit number of each sentence.
    """
    if _can_sample_documents(documents[sentence] for sentence in gold_sentences):
        return "documents", documents
    annotated = sorted(set(gold_sentences))
    units = np.searchsorted(_starts_of_runs(annotated), range(len(documents)), side="right")
    return "sentences" if len(annotated) <= MOST_RUNS else "runs of sentences", units.tolist()


def _can_sample_documents(document_of_each_mention: Iterable[int]) -> bool:
    """Whether enough documents have gold mentions, and none has most of them."""
    sizes = Counter(document_of_each_mention)
    return len(sizes) >= FEWEST_PARTS and max(sizes.values()) <= sizes.total() / 2


def _starts_of_runs(sentences: Sequence[int]) -> list[int]:
    """Divide sorted sentences into even runs, and give the start of each run after the first."""
    runs = min(len(sentences), MOST_RUNS)
    return [sentences[k * len(sentences) // runs] for k in range(1, runs)]


def tally(gold: Set[Span], predicted: Set[Span], documents: Sequence[int]) -> np.ndarray:
    """One seed's (D, 3) tallies. `documents[span.unit]` is the document that contains a span."""
    names, rows = np.unique(documents, return_inverse=True)
    columns = (gold, predicted, gold & predicted)
    counts = [np.bincount(rows[[s.unit for s in spans]], minlength=len(names)) for spans in columns]
    return np.stack(counts, axis=1)


def occupied_tallies(
    gold: Set[Span], predictions: Sequence[Set[Span]], unit_of: Callable[[Span], int]
) -> np.ndarray:
    """(predictions, D, 3) tallies, for only the D units that contain any of the spans."""
    columns = [
        Counter(map(unit_of, spans))
        for predicted in predictions
        for spans in (gold, predicted, gold & predicted)
    ]
    units = sorted({unit for column in columns for unit in column})
    counts = np.array([[column[unit] for unit in units] for column in columns], dtype=np.int64)
    return counts.reshape(len(predictions), 3, len(units)).swapaxes(1, 2)


def interval(tallies: np.ndarray) -> tuple[float, float]:
    """The percentile interval of a system's F-score."""
    return _percentiles(_resample(tallies)[0])


def paired_test(first: np.ndarray, second: np.ndarray) -> Difference:
    """Compare two systems' tallies. Both are scored on the same samples of documents."""
    if first.shape[1] != second.shape[1]:
        raise ValueError("a paired test needs the same documents on both sides")
    a, b = _resample(first, second)
    differences = a - b
    rarer_side = min(int((differences <= 0).sum()), int((differences >= 0).sum()))
    return Difference(
        float(_f(first.sum(axis=1)).mean() - _f(second.sum(axis=1)).mean()),
        *_percentiles(differences),
        p_value=min(1.0, 2 * (rarer_side + 1) / (RESAMPLES + 1)),
    )


def _resample(*systems: np.ndarray) -> list[np.ndarray]:
    """Each system's (RESAMPLES,) scores. Seeds are sampled separately for each system."""
    random = np.random.RandomState(0)  # unlike Generator's, its stream is fixed across versions
    documents = systems[0].shape[1]
    at_once = max(1, _CHOICES_AT_ONCE // documents)
    by_seed: list[list[np.ndarray]] = [[] for _ in systems]
    for done in range(0, RESAMPLES, at_once):
        samples = _sample(random, documents, min(at_once, RESAMPLES - done))
        for scores, tallies in zip(by_seed, systems, strict=True):
            scores.append(_f(samples @ tallies).T)
    return [
        (np.concatenate(scores) * _sample(random, len(tallies), RESAMPLES)).mean(axis=1)
        for scores, tallies in zip(by_seed, systems, strict=True)
    ]


def _sample(random: np.random.RandomState, items: int, samples: int) -> np.ndarray:
    """(samples, items): how often each item is in each sample, taken with replacement."""
    chosen = random.randint(items, size=(samples, items)) + items * np.arange(samples)[:, None]
    return np.bincount(chosen.ravel(), minlength=chosen.size).reshape(chosen.shape)


def _f(counts: np.ndarray) -> np.ndarray:
    return 200 * counts[..., 2] / np.maximum(counts[..., 0] + counts[..., 1], 1)


def _percentiles(samples: np.ndarray) -> tuple[float, float]:
    """The interval's ends. Weibull's method ranks out of RESAMPLES + 1, as the p-value does."""
    low, high = np.percentile(samples, [50 - CONFIDENCE / 2, 50 + CONFIDENCE / 2], method="weibull")
    return float(low), float(high)
