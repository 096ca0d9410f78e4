"""An epoch's batches, with their targets and dropout. The seed and the epoch fix them all."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from deepexhaustive.inference.classifier import Classifier
from deepexhaustive.model.batches import Batch
from deepexhaustive.model.vocabulary import NO_ENTITY
from deepexhaustive.settings import Settings
from deepexhaustive.text.examples import Example

_ONE_BOUNDARY_MOVED = np.array([[0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1]])


def count_steps(sentences: int, settings: Settings) -> int:
    """The batches in an epoch: one pass, or as many passes as `min_epoch_steps` needs."""
    one_pass = -(-sentences // settings.batch_size)
    return one_pass * max(1, -(-settings.min_epoch_steps // one_pass))


def feed(
    classifier: Classifier, examples: Sequence[Example], seed: int, epoch: int
) -> Iterator[tuple[Batch, np.ndarray]]:
    """Shuffled batches with their (R, C) targets. Epochs count from 1."""
    settings, random = classifier.model.settings, np.random.default_rng([seed, epoch])
    starts = range(0, len(examples), settings.batch_size)
    for _ in range(count_steps(len(examples), settings) // len(starts)):
        order = random.permutation(len(examples)).tolist()
        for start in starts:
            chosen = [examples[k] for k in order[start : start + settings.batch_size]]
            batch = classifier.batch([example.words for example in chosen])
            masks = _dropout(batch, settings, classifier.vectors.size, random)
            labels, smoothing = classifier.vocabulary.labels, settings.boundary_smoothing
            yield replace(batch, dropout=masks), make_targets(batch, chosen, labels, smoothing)


def make_targets(
    batch: Batch, examples: Sequence[Example], labels: dict[str, int], smoothing: float
) -> np.ndarray:
    """The (R, C) probabilities to learn.

    A mention passes the share `smoothing` of its own to the four regions that differ from it by
    one token (Zhu and Li, 2022). Of two types on one span, the first is learned.
    """
    gold = {
        (sentence, start, end): labels[type_]
        for sentence, example in enumerate(examples)
        for start, end, type_ in reversed(example.spans)
    }
    regions = np.array(list(gold), np.int64).reshape(-1, 3)
    label, numbers = np.array(list(gold.values()), np.int64), batch.number(regions)
    regions, label, numbers = (array[numbers >= 0] for array in (regions, label, numbers))

    targets = np.zeros((batch.region_offsets[-1], len(labels) + 1), np.float32)
    targets[:, NO_ENTITY] = 1
    targets[numbers, NO_ENTITY], targets[numbers, label] = 0, 1
    if smoothing:
        for move in _ONE_BOUNDARY_MOVED:
            near = batch.number(regions + move)
            free = (near >= 0) & ~np.isin(near, numbers)
            for rows, sign in ((near[free], 1), (numbers[free], -1)):
                targets[rows, label[free]] += sign * smoothing / 4
                targets[rows, NO_ENTITY] -= sign * smoothing / 4
    return targets


def _dropout(
    batch: Batch, settings: Settings, word_size: int, random: np.random.Generator
) -> list[np.ndarray]:
    """A word has one mask wherever it stands in the batch, so it is still computed once."""
    if not (settings.input_dropout or settings.word_dropout or settings.lstm_dropout):
        return []

    def mask(rows: int, columns: int, rate: float) -> np.ndarray:
        noise = random.bit_generator.random_raw(-(-rows * columns // 8)).view(np.uint8)
        dropped = round(256 * rate)
        kept = noise[: rows * columns].reshape(rows, columns) >= dropped
        return np.multiply(kept, np.float32(256 / (256 - dropped)), dtype=np.float32)

    words, tokens = len(batch.word_rows), len(batch.sentences.items)
    spelling_size = 2 * settings.character_units * settings.characters
    inputs = mask(words, word_size + spelling_size, settings.input_dropout)
    inputs[random.random(words) < settings.word_dropout, :word_size] = 0
    return [inputs, mask(tokens, 2 * settings.lstm_units, settings.lstm_dropout)]
