"""From sentences of words to the regions that may be mentions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from deepexhaustive.batches import Batch, make_batch
from deepexhaustive.examples import Example
from deepexhaustive.framework import chainer
from deepexhaustive.network.engines import Engine
from deepexhaustive.network.model import ExhaustiveModel
from deepexhaustive.network.weights import to_host
from deepexhaustive.scoring.predictions import DECIMALS, KEPT_ABOVE, Predictions
from deepexhaustive.scoring.statistics import gold_spans
from deepexhaustive.vectors.table import Vectors
from deepexhaustive.vocabulary import NO_ENTITY, Vocabulary

BATCH_TOKENS = 6000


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
        with chainer.no_backprop_mode(), chainer.using_device(self.model.device):
            scores = self.engine.scores(self.model, batch).array.T.copy()
            powers = self.model.xp.exp(scores - scores.max(axis=0))
            return to_host(powers / powers.sum(axis=0)).T

    def candidates(
        self,
        sentences: Sequence[Sequence[str]],
        above: float,
        also: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The regions whose entity types together are more probable than `above`.

        Regions are rows of sentence, start and end; so are those to keep `also`, sorted.

        Returns:
            (K, 3) regions, in order, and their (K, C) probabilities.
        """
        regions = [np.empty((0, 3), np.int64)]
        probabilities = [np.empty((0, len(self.vocabulary.types) + 1), np.float32)]
        for first, after in batch_bounds(map(len, sentences)):
            batch, shift = self.batch(sentences[first:after]), np.array([first, 0, 0])
            found = self.probabilities(batch)
            kept = found[:, NO_ENTITY] < 1 - above
            if also is not None:
                numbers = batch.number(also[slice(*also[:, 0].searchsorted([first, after]))] - shift)
                kept[numbers[numbers >= 0]] = True
            regions.append(batch.locate(np.flatnonzero(kept)) + shift)
            probabilities.append(found[kept])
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


def batch_bounds(lengths: Iterable[int]) -> Iterator[tuple[int, int]]:
    """The first and the after-last sentence of batches of about BATCH_TOKENS tokens."""
    first = after = tokens = 0
    for after, length in enumerate(lengths, start=1):
        tokens += length
        if tokens >= BATCH_TOKENS:
            yield first, after
            first, tokens = after, 0
    if first < after:
        yield first, after
