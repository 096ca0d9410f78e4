"""Training: section 3 of the paper. Every model in this package is trained by `fit`."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

import numpy as np

from deepexhaustive.decoding import Predictions
from deepexhaustive.errors import Error
from deepexhaustive.metrics import Counts, Epoch, count
from deepexhaustive.model.batches import Batch
from deepexhaustive.model.network import make_optimiser
from deepexhaustive.model.targets import Targets, TargetTable
from deepexhaustive.model.weights import Arrays, get_weights, parameters, seeded_chainer
from deepexhaustive.predict import Classifier
from deepexhaustive.progress import Progress
from deepexhaustive.text.examples import Example

AVERAGE_EVERY = 8  # steps


class Diverged(Error):
    """The loss or a weight is no longer a finite number."""


def fit(
    trainer: "Trainer",
    epochs: int,
    progress: Progress | None = None,
    after_epoch: Callable[[], None] = lambda: None,
) -> None:
    """Train up to epoch number `epochs`, or until the dev score stops improving.

    The seed and an epoch's number decide all its randomness, so a resumed run ends as an unbroken
    one does. The best epoch's weights are left in `trainer.best`.
    """
    progress = progress or Progress()
    while len(trainer.history) < epochs and not trainer.converged:
        epoch, started, losses = len(trainer.history) + 1, time.perf_counter(), []

        with (
            seeded_chainer(trainer.seed, epoch),
            np.errstate(all="ignore"),
            progress.counting(trainer.title(epoch), trainer.steps_in(epoch), "steps") as advance,
        ):
            for batch, targets in trainer.batches(epoch):
                trainer.set_learning_rate(epoch)
                losses.append(trainer.step(batch, targets))
                advance(1)
            loss = trainer.mean_loss(losses)

        with trainer.averaged_weights():
            dev = trainer.score(trainer.predict_dev(epoch))
            trainer.history.append(Epoch(loss, dev.p, dev.r, dev.f, time.perf_counter() - started))
            if trainer.best_epoch == epoch:
                trainer.best = get_weights(trainer.network)

        progress.say(trainer.summary())
        after_epoch()


class Trainer:
    """A network with its optimiser and its data, and the state of its training.

    Attributes:
        history: The loss and the dev score of each finished epoch.
        best: The weights of the best epoch, on the host.
        average: A moving average of the weights, on the network's device. The paper has none.
    """

    def __init__(
        self, classifier: Classifier, train: Sequence[Example], dev: Sequence[Example], seed: int
    ) -> None:
        self.classifier, self.train, self.dev, self.seed = classifier, train, dev, seed
        self.network, self.engine = classifier.network, classifier.engine
        self.encoder, self.settings = classifier.encoder, classifier.encoder.settings
        self.patience = self.settings.patience
        self.parameters = parameters(self.network)
        self.optimiser = make_optimiser(self.network)
        # Adam calls its learning rate alpha, and Chainer's other optimisers call it lr.
        self.rate_name = "alpha" if hasattr(self.optimiser.hyperparam, "alpha") else "lr"
        self.initial_rate = getattr(self.optimiser, self.rate_name)
        self.history: list[Epoch] = []
        self.best: Arrays = {}
        self.average: Arrays = {}
        if self.settings.averaged_steps:
            self.average = {name: p.array.copy() for name, p in self.parameters.items()}

    def batches(self, epoch: int) -> Iterator[tuple[Batch, Targets]]:
        """An epoch's shuffled batches with their targets. Epochs count from 1."""
        random, size = np.random.default_rng([self.seed, epoch]), self.settings.batch_size
        for _ in range(self.passes):
            order = random.permutation(len(self.train))
            for start in range(0, len(order), size):
                yield self.batch(order[start : start + size], random)

    def batch(self, numbers: np.ndarray, random: np.random.Generator) -> tuple[Batch, Targets]:
        """The training sentences with these numbers, with their dropout and their targets."""
        batch = self.select_batch(numbers, random)
        return batch, self.targets.select(numbers, batch, self.network.device)

    def set_learning_rate(self, epoch: int) -> None:
        decay = self.settings.learning_rate_decay ** (epoch - 1)
        setattr(self.optimiser, self.rate_name, self.initial_rate * decay)
        self.encoder.set_rates(self.network, self.optimiser.t, decay)

    def step(self, batch: Batch, targets: Targets) -> np.ndarray:
        """One update of the weights. Returns the loss, still on the network's device."""
        loss = self.network.loss(batch, targets, self.engine)
        for parameter in self.parameters.values():
            parameter.cleargrad()
        loss.backward()
        for parameter in self.parameters.values():
            if not parameter.update_rule.enabled:
                parameter.cleargrad()  # or clipping would count a frozen weight's gradient
        self.engine.update(self.optimiser)
        if self.average and self.optimiser.t % AVERAGE_EVERY == 0:
            self._update_average()
        return loss.array

    def mean_loss(self, losses: Sequence[np.ndarray]) -> float:
        """The mean of an epoch's losses. Raises `Diverged` unless it and all weights are finite."""
        loss = float(self.network.xp.stack(losses).mean())
        total = float(sum(parameter.array.sum() for parameter in self.parameters.values()))
        if not math.isfinite(loss + total):
            done = len(self.history)
            kept = f"; the checkpoint of {self.title(done)} is kept" if done else ""
            raise Diverged(f"the loss or a weight is not finite in {self.title(done + 1)}{kept}")
        return loss

    def predict_dev(self, epoch: int) -> Predictions:
        """The dev set's predictions. The network has the weights of this epoch."""
        return self.classifier.predict(self.dev)

    def score(self, predictions: Predictions) -> Counts:
        if not predictions.lengths:  # no dev set, so the latest epoch stays the best
            return Counts()
        found = predictions.mentions(self.settings.threshold, self.settings.overlaps)
        return count(predictions.gold, found)

    @property
    def best_epoch(self) -> int:
        """The first epoch with the highest dev F, or the latest epoch while F is still 0."""
        scores = [epoch.f for epoch in self.history]
        return scores.index(max(scores)) + 1 if any(scores) else len(scores)

    @property
    def converged(self) -> bool:
        """Whether `patience` epochs have passed without a better dev F."""
        return len(self.history) - self.best_epoch >= self.patience

    def steps_in(self, epoch: int) -> int:
        return self.passes * math.ceil(len(self.train) / self.settings.batch_size)

    def title(self, epoch: int) -> str:
        return f"epoch {epoch}"

    def summary(self) -> str:
        """One line about the latest epoch."""
        last, title = self.history[-1], self.title(len(self.history))
        scores = f"P {last.p:.1f}  R {last.r:.1f}  F {last.f:.1f}"
        return f"{title}  loss {last.loss:.3f}  dev {scores}  ({last.seconds:.0f} s)"

    @contextmanager
    def averaged_weights(self) -> Iterator[None]:
        """Within the block the network has the averaged weights, if the settings ask for them."""
        self._swap_with_average()
        try:
            yield
        finally:
            self._swap_with_average()

    @cached_property
    def select_batch(self) -> Callable[[np.ndarray, np.random.Generator], Batch]:
        return self.encoder.training_batches([e.words for e in self.train], self.network)

    @cached_property
    def targets(self) -> TargetTable:
        return TargetTable(self.train, self.classifier.labels, self.settings)

    @cached_property
    def passes(self) -> int:
        """An epoch repeats a small corpus until it has at least `min_epoch_steps` steps."""
        steps_in_a_pass = math.ceil(len(self.train) / self.settings.batch_size)
        return max(1, math.ceil(self.settings.min_epoch_steps / steps_in_a_pass))

    def _update_average(self) -> None:
        # Early in training the average is shorter, so that it forgets the initial weights.
        length = min(self.settings.averaged_steps, self.optimiser.t / 4)
        share = min(1, AVERAGE_EVERY / length)
        for name, average in self.average.items():
            average += share * (self.parameters[name].array - average)

    def _swap_with_average(self) -> None:
        for name, average in self.average.items():
            parameter = self.parameters[name]
            self.average[name], parameter.array = parameter.array, average
