"""Confidence intervals and paired tests for F, by a bootstrap over documents and seeds.

A system's *tallies* are (S, D, 3) integers: for each of S seeds and D documents, the mentions
that are gold, predicted and correct. Its score is the mean over seeds of the micro-averaged F.
Whole documents are drawn, because the mentions of one abstract repeat and are not independent.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Sequence, Set
from dataclasses import dataclass

import numpy as np

from deepexhaustive.metrics import Span
from deepexhaustive.reports.alignment import GoldText

RESAMPLES = 2000
CONFIDENCE = 95
# With fewer parts to draw than this, the bootstrap claims much more certainty than there is.
FEWEST_PARTS = 10
# With fewer than this, it still claims somewhat more.
ENOUGH_PARTS = 30
# Long runs keep most sentences with the neighbours whose mentions they repeat.
MOST_RUNS = 50
_DRAWS_AT_ONCE = 1_000_000  # keeps the memory small however many documents there are


@dataclass(frozen=True)
class Difference:
    """One F-score minus another, with its interval and its two-sided p-value."""

    value: float
    low: float
    high: float
    p_value: float


@dataclass(frozen=True)
class Resampling:
    """What was drawn: `count` of `unit`, which is "documents", "runs of sentences" or "sentences".

    Only those that hold a gold or a predicted mention count.
    """

    unit: str
    count: int

    def __str__(self) -> str:
        if self.count < FEWEST_PARTS:
            return f"No interval: it takes at least {FEWEST_PARTS} sentences with mentions."
        notes = [f"Interval: from {RESAMPLES:,} bootstrap samples of {self.count:,} {self.unit}."]
        if self.unit != "documents":
            notes.append("With too few documents to draw, it holds for these, not for new ones.")
        if self.count < ENOUGH_PARTS:
            notes.append(f"With fewer than {ENOUGH_PARTS} to draw, it is somewhat too narrow.")
        return " ".join(notes)

    def as_dict(self) -> dict[str, object]:
        return {**vars(self), "samples": RESAMPLES, "confidence": CONFIDENCE}


class BootstrapUnits:
    """Divides the gold text into the units that the bootstrap resamples.

    These are its documents, if enough have mentions and none has most of them. Otherwise they
    are runs of neighbouring sentences.
    """

    def __init__(self, text: GoldText, gold: Collection[Span]) -> None:
        # Some formats give each sentence as a record, with the id of its document.
        numbers: dict[str | int, int] = {}
        self.unit, self._starts = "documents", text.document_starts
        self._parts = [numbers.setdefault(d.id or k, k) for k, d in enumerate(text.documents)]
        if can_draw_documents(map(self._part, gold)):
            return
        starts = sorted({text.whole_sentences(span.start, span.end)[0] for span in gold})
        self.unit = "sentences" if len(starts) <= MOST_RUNS else "runs of sentences"
        self._starts = [0, *cuts_between_runs(starts)]
        self._parts = list(range(len(self._starts)))

    def _part(self, span: Span) -> int:
        return self._parts[bisect_right(self._starts, span.start) - 1]

    def tallies(self, gold: Set[Span], *systems: Set[Span]) -> np.ndarray:
        """(systems, 1, D, 3): each system's tallies, in the D parts that hold any of the spans."""
        columns = [
            Counter(map(self._part, spans))
            for predicted in systems
            for spans in (gold, predicted, gold & predicted)
        ]
        parts = sorted({part for column in columns for part in column})
        counts = np.array([[column[part] for part in parts] for column in columns], dtype=np.int64)
        return counts.reshape(len(systems), 1, 3, len(parts)).swapaxes(2, 3)


def can_draw_documents(document_of_each_mention: Iterable[int]) -> bool:
    """Whether enough documents have gold mentions, and none has most of them."""
    sizes = Counter(document_of_each_mention)
    return len(sizes) >= FEWEST_PARTS and max(sizes.values()) <= sizes.total() / 2


def cuts_between_runs(sentences: Sequence[int]) -> list[int]:
    """Cut sorted sentences into even runs, and give the start of each run after the first."""
    runs = min(len(sentences), MOST_RUNS)
    return [sentences[k * len(sentences) // runs] for k in range(1, runs)]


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
