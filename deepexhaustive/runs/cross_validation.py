"""Train on every sentence of a small corpus, and take the dev score from a cross-validation.

Beside the network that is kept, one network for each fold trains on all sentences but that fold's.
Their predictions for their own folds together stand in for a dev set. They choose the epoch and
calibrate the scores. They are never saved: a resumed run trains them again, with the same result.
"""

import sys
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np

from deepexhaustive.decoding import Predictions
from deepexhaustive.fit import Trainer, fit
from deepexhaustive.framework import chainer
from deepexhaustive.model.batches import Batch
from deepexhaustive.model.targets import Targets
from deepexhaustive.progress import Progress
from deepexhaustive.text.examples import Example


class CrossValidatingTrainer(Trainer):
    """Trains the network of `whole`, a new trainer that has no dev data."""

    def __init__(
        self,
        whole: Trainer,
        examples: Sequence[Example],
        folds: Sequence[Sequence[int]],
        progress: Progress,
    ) -> None:
        """`examples` are the training sentences as annotated, and `folds` are numbers of them."""
        self._folds = [
            _FoldTrainer(whole, examples, fold, f"fold {number} of {len(folds)}")
            for number, fold in enumerate(folds, start=1)
        ]
        super().__init__(whole.classifier, whole.train, [], whole.seed)
        self._whole, self._progress = whole, _BarsOnly(progress)

    def batch(self, numbers: np.ndarray, random: np.random.Generator) -> tuple[Batch, Targets]:
        return self._whole.batch(numbers, random)

    def predict_dev(self, epoch: int) -> Predictions:
        for fold in self._folds:
            fit(fold, epoch, self._progress)
        return _joined([fold.predictions[epoch] for fold in self._folds])


class _FoldTrainer(Trainer):
    """Trains a copy of the network without the `held_out` sentences, and predicts those."""

    def __init__(
        self, whole: Trainer, examples: Sequence[Example], held_out: Sequence[int], name: str
    ) -> None:
        self._whole, self._name = whole, name
        self._kept = np.setdiff1d(range(len(examples)), held_out)
        super().__init__(
            replace(whole.classifier, network=_copied(whole.network)),
            [whole.train[k] for k in self._kept],
            [examples[k] for k in held_out],
            whole.seed,
        )
        # In an epoch, it reads each of its sentences as often as the network that is kept does.
        self.passes, self.patience = whole.passes, sys.maxsize
        self.predictions: dict[int, Predictions] = {}  # by epoch

    def batch(self, numbers: np.ndarray, random: np.random.Generator) -> tuple[Batch, Targets]:
        return self._whole.batch(self._kept[numbers], random)

    def predict_dev(self, epoch: int) -> Predictions:
        return self.predictions.setdefault(epoch, super().predict_dev(epoch))

    def title(self, epoch: int) -> str:
        return f"{super().title(epoch)}, {self._name}"


class _BarsOnly(Progress):
    """Shows the same bars as another, but no line about each epoch of each fold."""

    def __init__(self, other: Progress) -> None:
        vars(self).update(vars(other))

    def say(self, line: str) -> None:
        pass


def _copied(network: chainer.Chain) -> chainer.Chain:
    """A deep copy that shares the links that are not trained, such as a frozen transformer."""
    trained = set(map(id, network.children()))
    links = [each for each in vars(network).values() if isinstance(each, chainer.Link)]
    return deepcopy(network, {id(link): link for link in links if id(link) not in trained})


def _joined(parts: Sequence[Predictions]) -> Predictions:
    """The predictions for several sets of sentences, as those for one after the other."""
    firsts = np.cumsum([0, *(len(part.lengths) for part in parts[:-1])]).tolist()
    shifted = list(zip(firsts, parts, strict=True))
    return Predictions(
        parts[0].labels,
        tuple(length for part in parts for length in part.lengths),
        tuple(document for part in parts for document in part.documents),
        tuple(s._replace(unit=s.unit + first) for first, part in shifted for s in part.gold),
        np.concatenate([part.regions + np.array([first, 0, 0]) for first, part in shifted]),
        np.concatenate([part.probabilities for part in parts]),
    )
