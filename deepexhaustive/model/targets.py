"""Training targets: each region's label distribution, with boundary smoothing."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deepexhaustive.framework import F, chainer
from deepexhaustive.model.batches import Batch, Sequences, offsets_of, region_offsets
from deepexhaustive.model.labels import NO_ENTITY, Labels, types_by_span
from deepexhaustive.settings import Settings
from deepexhaustive.text.examples import Example

_ONE_BOUNDARY_MOVED = np.array([[0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1]])
_IMPOSSIBLE = np.float32(-1e4)  # a score; minus infinity would make the loss NaN


class Targets(NamedTuple):
    """(R, C) arrays on the device: target probabilities, and a mask of unannotated labels."""

    probabilities: np.ndarray
    unannotated: np.ndarray | None = None


class TargetTable:
    """A corpus's targets. Only the regions at or beside a mention are stored."""

    def __init__(self, examples: Sequence[Example], labels: Labels, settings: Settings) -> None:
        self.labels = labels
        offsets = offsets_of([len(example.words) for example in examples])
        sentences = Sequences(np.arange(offsets[-1]), offsets)
        whole = Batch(sentences, region_offsets(offsets, settings.max_region))
        regions, self.probabilities = _smoothed(
            whole, examples, labels, settings.boundary_smoothing
        )
        first_regions = whole.region_offsets[offsets]
        # Each sentence's rows of `probabilities`, and each row's region within its sentence.
        self.rows = Sequences(np.arange(len(regions)), regions.searchsorted(first_regions))
        self.regions = regions - first_regions[whole.locate(regions)[:, 0]]
        masks = {types: labels.unannotated(types) for types in {e.unannotated for e in examples}}
        self.unannotated = np.array([masks[example.unannotated] for example in examples])

    def select(self, numbers: np.ndarray, batch: Batch, device: chainer.backend.Device) -> Targets:
        """The targets of the batch that contains the sentences `numbers`."""
        return self.expand(*self.stored(numbers, batch), numbers, batch, device)

    def stored(self, numbers: np.ndarray, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """The (K,) numbers in the batch of the stored regions, and their (K, C) targets."""
        rows, offsets = self.rows.select(numbers)
        first_regions = batch.region_offsets[batch.sentences.offsets[:-1]]
        regions = np.repeat(first_regions, np.diff(offsets)) + self.regions[rows]
        return regions, self.probabilities[rows]

    def expand(
        self,
        regions: np.ndarray,
        probabilities: np.ndarray,
        numbers: np.ndarray,
        batch: Batch,
        device: chainer.backend.Device,
    ) -> Targets:
        """Targets for all of a batch's regions. Those not among `regions` are "no entity"."""
        first_regions = batch.region_offsets[batch.sentences.offsets]
        targets = device.xp.zeros((int(first_regions[-1]), len(self.labels)), np.float32)
        targets[:, NO_ENTITY] = 1
        targets[device.send(regions)] = device.send(probabilities)
        if not self.unannotated[numbers].any():
            return Targets(targets)
        unannotated = np.repeat(self.unannotated[numbers], np.diff(first_regions), axis=0)
        unannotated[regions] &= probabilities == 0  # a stray mention of such a type is learned
        return Targets(targets, device.send(unannotated))


def pool_unannotated(scores: chainer.Variable, unannotated: np.ndarray) -> chainer.Variable:
    """(R, C) scores in which the probability of unannotated labels is added to "no entity"."""
    impossible = scores.xp.full(scores.shape, _IMPOSSIBLE)
    pooled = unannotated.copy()
    pooled[:, NO_ENTITY] = True
    no_entity = F.logsumexp(F.where(pooled, scores, impossible), axis=1)
    _, entities = F.split_axis(F.where(unannotated, impossible, scores), [1], axis=1)
    return F.concat([F.expand_dims(no_entity, 1), entities])


def _smoothed(
    batch: Batch, examples: Sequence[Example], labels: Labels, smoothing: float
) -> tuple[np.ndarray, np.ndarray]:
    """The (K,) sorted numbers of the regions at or beside a mention, and their (K, C) targets.

    A mention passes the share `smoothing` of its probability to the four regions that differ from
    it by one token (Zhu and Li, 2022).
    """
    gold = {
        (sentence, *span): labels.number(types)
        for sentence, example in enumerate(examples)
        for span, types in types_by_span(example).items()
    }
    regions = np.array(list(gold), np.int64).reshape(-1, 3)
    label, numbers = np.array(list(gold.values()), np.int64), batch.number(regions)
    regions, label, numbers = (array[numbers >= 0] for array in (regions, label, numbers))
    neighbours = [batch.number(regions + move) for move in _ONE_BOUNDARY_MOVED if smoothing]
    stored = np.setdiff1d(np.concatenate([numbers, *neighbours]), [-1])

    targets = np.zeros((len(stored), len(labels)), np.float32)
    targets[:, NO_ENTITY] = 1
    own = stored.searchsorted(numbers)
    targets[own, NO_ENTITY], targets[own, label] = 0, 1
    for near in neighbours:
        free = (near >= 0) & ~np.isin(near, numbers)
        for rows, sign in ((stored.searchsorted(near[free]), 1), (own[free], -1)):
            targets[rows, label[free]] += sign * smoothing / 4
            targets[rows, NO_ENTITY] -= sign * smoothing / 4
    return stored, targets
