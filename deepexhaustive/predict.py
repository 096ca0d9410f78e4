"""From the probabilities of regions to mentions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np

from deepexhaustive.framework import chainer
from deepexhaustive.metrics import Span
from deepexhaustive.model.batches import Batch
from deepexhaustive.model.encoders.base import Encoder, Sentences
from deepexhaustive.model.engine import Engine
from deepexhaustive.model.labels import NO_ENTITY, Labels
from deepexhaustive.model.weights import to_host
from deepexhaustive.reports.corpus_statistics import gold_spans
from deepexhaustive.settings import MAX_REGION, Overlaps
from deepexhaustive.tagging.agreement import PLAUSIBLE, agree
from deepexhaustive.text.examples import Example


class _Labelled(NamedTuple):
    start: int
    end: int
    types: tuple[str, ...]


def decode(
    regions: np.ndarray,
    probabilities: np.ndarray,
    labels: Labels,
    threshold: float | None = None,
    overlaps: Overlaps = "any",
) -> dict[Span, float]:
    """Choose mentions, and return each with its probability, by start and outermost first.

    Args:
        regions: (R, 3) integers: sentence, first token, token after the last.
        probabilities: (R, C) floats. Column 0 is "no entity".
        threshold: The probability that a region's best type needs. With None, it must beat
            "no entity", as in the paper.
        overlaps: Which mentions may share tokens. Of two that may not, the more probable one is
            kept. The types of one label never exclude each other.
    """
    label, best = labels.best(probabilities)
    enough = best > probabilities[:, NO_ENTITY] if threshold is None else best >= threshold
    chosen = np.flatnonzero(enough)
    chosen = chosen[np.argsort(-best[chosen], kind="stable")]
    kept: dict[Span, float] = {}
    covering: dict[tuple[int, int], list[_Labelled]] = {}
    for (unit, start, end), number, score in zip(
        regions[chosen].tolist(), label[chosen].tolist(), best[chosen].tolist(), strict=True
    ):
        span = _Labelled(start, end, labels.sets[number])
        if overlaps != "any":
            places = [covering.setdefault((unit, token), []) for token in range(start, end)]
            if any(_exclude(span, other, overlaps) for place in places for other in place):
                continue
            for place in places:
                place.append(span)
        for type_ in span.types:
            kept[Span(unit, start, end, type_)] = score
    return {span: kept[span] for span in sorted(kept, key=lambda s: (s.unit, s.start, -s.end))}


def _exclude(a: _Labelled, b: _Labelled, overlaps: Overlaps) -> bool:
    """Whether two spans that share a token may not both be kept."""
    if overlaps == "none" or (overlaps == "other_types" and any(t in b.types for t in a.types)):
        return True
    return a.start < b.start < a.end < b.end or b.start < a.start < b.end < a.end


# A region is kept if it is gold, or if all entity types together are more probable than this.
KEPT_ABOVE = 0.05
DECIMALS = 4


class _Stored(msgspec.Struct):
    types: tuple[str, ...]
    lengths: tuple[int, ...]
    documents: tuple[int, ...]
    gold: list[list[Any]]
    regions: tuple[list[int], list[int], list[int]]
    probabilities: list[list[int]]
    combinations: tuple[tuple[str, ...], ...] = ()


@dataclass(frozen=True, eq=False)
class Predictions:
    """Spans count tokens within a sentence; a span's `unit` is its sentence's number.

    Attributes:
        lengths: The tokens in each sentence.
        documents: The number of each sentence's document.
        gold: Every gold mention, also those too long to be a region.
        regions: (R, 3) integers: sentence, start, end.
        probabilities: (R, C) float64, rounded. Column 0 is "no entity".
    """

    labels: Labels
    lengths: tuple[int, ...]
    documents: tuple[int, ...]
    gold: tuple[Span, ...]
    regions: np.ndarray
    probabilities: np.ndarray

    def mentions(self, threshold: float | None = None, overlaps: Overlaps = "any") -> set[Span]:
        """The predicted mentions; by default, each region's most probable label."""
        return set(decode(self.regions, self.probabilities, self.labels, threshold, overlaps))

    def as_json(self) -> dict[str, Any]:
        """Columns rather than rows, and whole numbers, because they compress better."""
        return {
            "types": self.labels.types,
            "combinations": self.labels.combinations,
            "lengths": self.lengths,
            "documents": self.documents,
            "gold": list(zip(*self.gold, strict=True)),
            "regions": self.regions.T.tolist(),
            "probabilities": np.rint(self.probabilities.T * 10**DECIMALS).astype(int).tolist(),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        stored = msgspec.convert(saved, _Stored)
        read = cls(
            Labels(stored.types, stored.combinations),
            stored.lengths,
            stored.documents,
            msgspec.convert(list(zip(*stored.gold, strict=True)), tuple[Span, ...]),
            np.array(stored.regions, dtype=np.int64).T,
            np.array(stored.probabilities, dtype=np.float64).T / 10**DECIMALS,
        )
        shape = (len(read.regions), len(read.labels))
        if len(read.lengths) != len(read.documents) or read.probabilities.shape != shape:
            raise ValueError("its predictions have the wrong sizes")
        return read


# A long sentence is read in windows, which share this many tokens with each neighbour.
MARGIN = MAX_REGION


class _Window(NamedTuple):
    """Tokens `start` to `end` of a sentence. It predicts the regions that start in its centre."""

    sentence: int
    start: int
    end: int
    centre_start: int
    centre_end: int


@dataclass(frozen=True)
class Classifier:
    """A network with its encoder, labels and engine."""

    network: chainer.Chain
    encoder: Encoder
    labels: Labels
    engine: Engine

    def probabilities(self, batch: Batch) -> np.ndarray:
        """The (R, C) softmax of the regions' scores, on the host."""
        self.network.device.use()  # in this thread too, so that no other card is opened
        with (
            chainer.no_backprop_mode(),
            chainer.using_config("train", False),
            chainer.using_device(self.network.device),
        ):
            scores = self.network(batch, self.engine).array.T.copy()
            powers = self.network.xp.exp(scores - scores.max(axis=0))
            return to_host(powers / powers.sum(axis=0)).T

    def candidates(
        self,
        sentences: Sentences,
        documents: Sequence[int],
        above: float,
        also: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The regions whose entity types together are more probable than `above`.

        Regions are rows of sentence, start and end; so are those to keep `also`, by sentence.
        `documents` has the number of each sentence's document.

        Returns:
            (K, 3) regions, in order, and their (K, C) probabilities.
        """
        weight = self.encoder.settings.agreement
        above = min(above, PLAUSIBLE) if weight else above
        regions = [np.empty((0, 3), np.int64)]
        probabilities = [np.empty((0, len(self.labels)), np.float32)]
        for windows in _batches(map(len, sentences), self.encoder):
            batch = self.encoder.batch([sentences[w.sentence][w.start : w.end] for w in windows])
            found = self.probabilities(batch)
            kept = found[:, NO_ENTITY] < 1 - above
            if also is not None:
                numbers = batch.number(_in_windows(also, windows))
                kept[numbers[numbers >= 0]] = True
            numbers = np.flatnonzero(kept)
            window, start, end = batch.locate(numbers).T
            sentence, shift, _, centre_start, centre_end = np.array(windows)[window].T
            own = (centre_start <= start + shift) & (start + shift < centre_end)
            regions.append(np.stack([sentence, start + shift, end + shift], axis=1)[own])
            probabilities.append(found[numbers[own]])
        candidates = np.concatenate(regions), np.concatenate(probabilities)
        return agree(sentences, documents, *candidates, weight) if weight else candidates

    def predict(self, examples: Sequence[Example]) -> Predictions:
        """Predictions for a run's record. A type that is unmarked counts as "no entity"."""
        gold = gold_spans(examples)
        gold_regions = np.array([span[:3] for span in gold], np.int64, order="F").reshape(-1, 3)
        sentences = [example.words for example in examples]
        documents = tuple(example.document for example in examples)
        regions, probabilities = self.candidates(sentences, documents, KEPT_ABOVE, gold_regions)
        for types in {example.unmarked for example in examples} - {frozenset()}:
            rows = np.array([example.unmarked == types for example in examples])[regions[:, 0]]
            for label, held in enumerate(self.labels.sets):
                if types.intersection(held):
                    marked = self.labels.number(tuple(t for t in held if t not in types))
                    probabilities[rows, marked] += probabilities[rows, label]
                    probabilities[rows, label] = 0
        return Predictions(
            self.labels,
            tuple(map(len, sentences)),
            documents,
            tuple(gold),
            regions,
            probabilities.astype(np.float64).round(DECIMALS),
        )


def _batches(lengths: Iterable[int], encoder: Encoder) -> Iterator[list[_Window]]:
    windows, tokens = [], 0
    for sentence, length in enumerate(lengths):
        for centre in range(0, length, encoder.window):
            start, end = max(0, centre - MARGIN), min(length, centre + encoder.window + MARGIN)
            windows.append(_Window(sentence, start, end, centre, centre + encoder.window))
            tokens += end - start
            if tokens >= encoder.batch_tokens:
                yield windows
                windows, tokens = [], 0
    if windows:
        yield windows


def _in_windows(regions: np.ndarray, windows: list[_Window]) -> np.ndarray:
    """Each window's share of (K, 3) regions, as rows of window, start and end within it."""
    sentence, shift = np.array(windows)[:, :2].T
    first, after = (regions[:, 0].searchsorted(sentence, side) for side in ("left", "right"))
    window = np.repeat(np.arange(len(windows)), after - first)
    rows = np.concatenate([np.arange(*rows) for rows in np.column_stack([first, after])])
    return np.column_stack([window, regions[rows, 1:] - shift[window, None]])
