"""Run the network over sentences in batches, and keep the regions that may be mentions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from deepexhaustive.decoding import DECIMALS, KEPT_ABOVE, Predictions
from deepexhaustive.framework import chainer
from deepexhaustive.metrics import gold_spans
from deepexhaustive.model.batches import Batch
from deepexhaustive.model.encoder import Encoder, Sentences
from deepexhaustive.model.engine import Engine
from deepexhaustive.model.labels import NO_ENTITY, Labels
from deepexhaustive.model.weights import to_host
from deepexhaustive.settings import MAX_REGION
from deepexhaustive.text.examples import Example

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
    """Predicts with a whole network. The classifier of the paper's section 2.3 is its head."""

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
        advance: Callable[[int], None] = lambda sentences: None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The regions whose entity types together are more probable than `above`.

        Args:
            documents: The number of each sentence's document, for subclasses that use context.
            also: Regions to keep however improbable they are, sorted by sentence.
            advance: Is called after each batch, with the number of sentences that it finished.

        Returns:
            (K, 3) sorted rows of sentence, start and end, and their (K, C) probabilities.
        """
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
            advance(sum(w.centre_end >= len(sentences[w.sentence]) for w in windows))
        return np.concatenate(regions), np.concatenate(probabilities)

    def predict(self, examples: Sequence[Example]) -> Predictions:
        """Predictions to score. A type that a sentence does not annotate counts as "no entity"."""
        gold = gold_spans(examples)
        gold_regions = np.array([span[:3] for span in gold], np.int64, order="F").reshape(-1, 3)
        sentences = [example.words for example in examples]
        documents = tuple(example.document for example in examples)
        regions, probabilities = self.candidates(sentences, documents, KEPT_ABOVE, gold_regions)
        unannotated = [e.unannotated.difference(span[2] for span in e.spans) for e in examples]
        for types in set(unannotated) - {frozenset()}:
            rows = np.array([each == types for each in unannotated])[regions[:, 0]]
            for label, label_types in enumerate(self.labels.sets):
                if types.intersection(label_types):
                    annotated_label = self.labels.number(
                        tuple(t for t in label_types if t not in types)
                    )
                    probabilities[rows, annotated_label] += probabilities[rows, label]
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
