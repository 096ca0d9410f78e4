"""How far an F-score could move with other documents and other seeds: a bootstrap.

A system's *tallies* are (S, D, 3) integers: for each of S seeds and D documents, the mentions
that are gold, predicted and correct. Its score is the mean over seeds of the micro-averaged F.
Whole documents are drawn, because the mentions of one abstract repeat and are not independent.
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass

import numpy as np

from deepexhaustive.scoring.counts import Span

RESAMPLES = 2000
CONFIDENCE = 95
_DRAWS_AT_ONCE = 1_000_000  # keeps the memory small however many documents there are


@dataclass(frozen=True)
class Difference:
    """One F-score minus another, with its interval and its two-sided p-value."""

    value: float
    low: float
    high: float
    p_value: float


def tally(gold: Set[Span], predicted: Set[Span], documents: Sequence[int]) -> np.ndarray:
    """One seed's (D, 3) tallies. `documents[unit]` is the document that holds a span's unit."""
    names, rows = np.unique(documents, return_inverse=True)
    columns = (gold, predicted, gold & predicted)
    counts = [np.bincount(rows[[s.unit for s in spans]], minlength=len(names)) for spans in columns]
    return np.stack(counts, axis=1)


def interval(tallies: np.ndarray) -> tuple[float, float]:
    """The percentile interval of a system's F-score."""
    return _percentiles(_resample(tallies)[0])


def paired_test(first: np.ndarray, second: np.ndarray) -> Difference:
    """Compare two systems on the same documents. Each draw of documents serves both."""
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
    """Each system's (RESAMPLES,) scores. Seeds are drawn for each system on its own."""
    random = np.random.RandomState(0)  # unlike Generator's, its stream is fixed across versions
    documents = systems[0].shape[1]
    at_once = max(1, _DRAWS_AT_ONCE // documents)
    by_seed: list[list[np.ndarray]] = [[] for _ in systems]
    for done in range(0, RESAMPLES, at_once):
        samples = _draw(random, documents, min(at_once, RESAMPLES - done))
        for scores, tallies in zip(by_seed, systems, strict=True):
            scores.append(_f(samples @ tallies).T)
    return [
        (np.concatenate(scores) * _draw(random, len(tallies), RESAMPLES)).mean(axis=1)
        for scores, tallies in zip(by_seed, systems, strict=True)
    ]


def _draw(random: np.random.RandomState, items: int, samples: int) -> np.ndarray:
    """(samples, items): how often each item is in each sample, drawn with replacement."""
    drawn = random.randint(items, size=(samples, items)) + items * np.arange(samples)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)


def _f(counts: np.ndarray) -> np.ndarray:
    return 200 * counts[..., 2] / np.maximum(counts[..., 0] + counts[..., 1], 1)


def _percentiles(samples: np.ndarray) -> tuple[float, float]:
    """The interval's ends. Weibull's method ranks out of RESAMPLES + 1, as the p-value does."""
    low, high = np.percentile(samples, [50 - CONFIDENCE / 2, 50 + CONFIDENCE / 2], method="weibull")
    return float(low), float(high)
