"""An epoch's batches, with their targets and dropout. The seed and the epoch fix them all."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from deepexhaustive.inference.classifier import Classifier
from deepexhaustive.model.batches import Batch, DropoutMask, Sequences
from deepexhaustive.model.vocabulary import NO_ENTITY
from deepexhaustive.text.examples import Example

_ONE_BOUNDARY_MOVED = np.array([[0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1]])


class Feeder:
    """The corpus is indexed once, as one large batch. A step only selects from its arrays."""

    def __init__(self, classifier: Classifier, examples: Sequence[Example]) -> None:
        self.settings, self.device = classifier.model.settings, classifier.model.device
        self.word_size = classifier.vectors.size
        whole = classifier.batch([example.words for example in examples])
        self.whole = replace(whole, fixed_vectors=self.device.send(whole.fixed_vectors))

        labels, smoothing = classifier.vocabulary.labels, self.settings.boundary_smoothing
        regions, self.probabilities = make_targets(whole, examples, labels, smoothing)
        first_regions = whole.region_offsets[whole.sentences.offsets]
        # Each sentence's rows of `probabilities`, and each row's region within its sentence.
        self.target_rows = Sequences(np.arange(len(regions)), regions.searchsorted(first_regions))
        self.target_regions = regions - first_regions[whole.locate(regions)[:, 0]]

    @property
    def passes(self) -> int:
        """A small corpus is repeated until an epoch has at least `min_epoch_steps` steps."""
        return max(1, -(-self.settings.min_epoch_steps // len(self._starts)))

    @property
    def steps(self) -> int:
        return self.passes * len(self._starts)

    @property
    def _starts(self) -> range:
        return range(0, self.whole.sentences.number, self.settings.batch_size)

    def epoch(self, seed: int, epoch: int) -> Iterator[tuple[Batch, np.ndarray]]:
        """Shuffled batches, with their (R, C) targets on the device. Epochs count from 1."""
        settings, random = self.settings, np.random.default_rng([seed, epoch])
        for _ in range(self.passes):
            order = random.permutation(self.whole.sentences.number)
            for start in self._starts:
                chosen = order[start : start + settings.batch_size]
                batch = self.whole.select(chosen, settings.max_region)
                yield self._with_dropout(batch, random), self._targets(batch, chosen)

    def _targets(self, batch: Batch, chosen: np.ndarray) -> np.ndarray:
        rows, offsets = self.target_rows.select(chosen)
        first_regions = batch.region_offsets[batch.sentences.offsets[:-1]]
        regions = np.repeat(first_regions, np.diff(offsets)) + self.target_regions[rows]
        shape = (int(batch.region_offsets[-1]), self.probabilities.shape[1])
        targets = self.device.xp.zeros(shape, np.float32)
        targets[:, NO_ENTITY] = 1
        targets[self.device.send(regions)] = self.device.send(self.probabilities[rows])
        return targets

    def _with_dropout(self, batch: Batch, random: np.random.Generator) -> Batch:
        """A word has one mask wherever it stands in the batch, so it is still computed once."""
        s = self.settings
        if not (s.input_dropout or s.word_dropout or s.lstm_dropout):
            return batch
        words, tokens = len(batch.word_rows), len(batch.sentences.items)
        token_size = self.word_size + 2 * s.character_units * s.characters
        inputs, input_scale = draw_kept(words, token_size, s.input_dropout, random)
        inputs[random.random(words) < s.word_dropout, : self.word_size] = False
        outputs, output_scale = draw_kept(tokens, 2 * s.lstm_units, s.lstm_dropout, random)
        return replace(
            batch,
            input_mask=DropoutMask(np.packbits(inputs), (words, token_size), input_scale),
            lstm_mask=DropoutMask(np.packbits(outputs), (tokens, 2 * s.lstm_units), output_scale),
        )


def make_targets(
    batch: Batch, examples: Sequence[Example], labels: dict[str, int], smoothing: float
) -> tuple[np.ndarray, np.ndarray]:
    """The (K,) rising numbers of the regions that are not plainly "none", and their (K, C) targets.

    A mention passes the share `smoothing` of its probability to the four regions that differ from
    it by one token (Zhu and Li, 2022). Of two types on one span, the first is learned.
    """
    gold = {
        (sentence, start, end): labels[type_]
        for sentence, example in enumerate(examples)
        for start, end, type_ in reversed(example.spans)
    }
    regions = np.array(list(gold), np.int64).reshape(-1, 3)
    label, numbers = np.array(list(gold.values()), np.int64), batch.number(regions)
    regions, label, numbers = (array[numbers >= 0] for array in (regions, label, numbers))
    neighbours = [batch.number(regions + move) for move in _ONE_BOUNDARY_MOVED if smoothing]
    marked = np.setdiff1d(np.concatenate([numbers, *neighbours]), [-1])

    targets = np.zeros((len(marked), len(labels) + 1), np.float32)
    targets[:, NO_ENTITY] = 1
    own = marked.searchsorted(numbers)
    targets[own, NO_ENTITY], targets[own, label] = 0, 1
    for near in neighbours:
        free = (near >= 0) & ~np.isin(near, numbers)
        for rows, sign in ((marked.searchsorted(near[free]), 1), (own[free], -1)):
            targets[rows, label[free]] += sign * smoothing / 4
            targets[rows, NO_ENTITY] -= sign * smoothing / 4
    return marked, targets


def draw_kept(
    rows: int, columns: int, rate: float, random: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Which values dropout keeps, from one random byte each, and the scale that makes up for it."""
    noise = random.bit_generator.random_raw(-(-rows * columns // 8)).view(np.uint8)
    dropped = round(256 * rate)
    return noise[: rows * columns].reshape(rows, columns) >= dropped, 256 / (256 - dropped)
