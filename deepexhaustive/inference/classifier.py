"""From sentences of words to the regions that may be mentions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from deepexhaustive.framework import chainer
from deepexhaustive.inference.predictions import DECIMALS, KEPT_ABOVE, Predictions
from deepexhaustive.model.batches import Batch, make_batch
from deepexhaustive.model.network import ExhaustiveModel
from deepexhaustive.model.operations import Engine
from deepexhaustive.model.vocabulary import NO_ENTITY, Vocabulary
from deepexhaustive.model.weights import to_host
from deepexhaustive.scoring.statistics import gold_spans
from deepexhaustive.settings import MAX_REGION
from deepexhaustive.text.examples import Example
from deepexhaustive.vectors.table import Vectors

BATCH_TOKENS = 8000
# A longer sentence is read in windows, which share MARGIN tokens with each neighbour.
WINDOW, MARGIN = 2000, MAX_REGION


class _Window(NamedTuple):
    """Tokens `start` to `end` of a sentence. It answers for regions that start in its own part."""

    sentence: int
    start: int
    end: int
    own_start: int
    own_end: int


@dataclass(frozen=True)
class Classifier:
    """A model with all that it needs to read words."""

    model: ExhaustiveModel
    engine: Engine
    vocabulary: Vocabulary
    vectors: Vectors

    def batch(self, sentences: Sequence[Sequence[str]]) -> Batch:
        return make_batch(sentences, self.vocabulary, self.vectors, self.model.settings.max_region)

    def probabilities(self, batch: Batch) -> np.ndarray:
        """(R, C), on the host."""
        with (
            chainer.no_backprop_mode(),
            chainer.using_config("train", False),
            chainer.using_device(self.model.device),
        ):
            scores = self.model(batch, self.engine).array.T.copy()
            powers = self.model.xp.exp(scores - scores.max(axis=0))
            return to_host(powers / powers.sum(axis=0)).T

    def candidates(
        self,
        sentences: Sequence[Sequence[str]],
        above: float,
        also: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The regions whose entity types together are more probable than `above`.

        Regions are rows of sentence, start and end; so are those to keep `also`, by sentence.

        Returns:
            (K, 3) regions, in order, and their (K, C) probabilities.
        """
        regions = [np.empty((0, 3), np.int64)]
        probabilities = [np.empty((0, len(self.vocabulary.types) + 1), np.float32)]
        for windows in _batches(map(len, sentences)):
            batch = self.batch([sentences[w.sentence][w.start : w.end] for w in windows])
            found = self.probabilities(batch)
            kept = found[:, NO_ENTITY] < 1 - above
            if also is not None:
                numbers = batch.number(_in_windows(also, windows))
                kept[numbers[numbers >= 0]] = True
            numbers = np.flatnonzero(kept)
            window, start, end = batch.locate(numbers).T
            sentence, shift, _, own_start, own_end = np.array(windows)[window].T
            own = (own_start <= start + shift) & (start + shift < own_end)
            regions.append(np.stack([sentence, start + shift, end + shift], axis=1)[own])
            probabilities.append(found[numbers[own]])
        return np.concatenate(regions), np.concatenate(probabilities)

    def predict(self, examples: Sequence[Example]) -> Predictions:
        """What a record keeps of this model's output."""
        gold = gold_spans(examples)
        gold_regions = np.array([span[:3] for span in gold], np.int64, order="F").reshape(-1, 3)
        sentences = [example.words for example in examples]
        regions, probabilities = self.candidates(sentences, KEPT_ABOVE, gold_regions)
        return Predictions(
            self.vocabulary.types,
            tuple(map(len, sentences)),
            tuple(example.document for example in examples),
            tuple(gold),
            regions,
            probabilities.astype(np.float64).round(DECIMALS),
        )


def _batches(lengths: Iterable[int]) -> Iterator[list[_Window]]:
    windows, tokens = [], 0
    for sentence, length in enumerate(lengths):
        for own in range(0, length, WINDOW):
            start, end = max(0, own - MARGIN), min(length, own + WINDOW + MARGIN)
            windows.append(_Window(sentence, start, end, own, own + WINDOW))
            tokens += end - start
            if tokens >= BATCH_TOKENS:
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
