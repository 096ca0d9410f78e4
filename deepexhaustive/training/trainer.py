"""The training loop: an epoch of steps, a dev score, and whether to go on."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from deepexhaustive.errors import Error
from deepexhaustive.inference.classifier import Classifier
from deepexhaustive.model.batches import Batch, make_batch
from deepexhaustive.model.engines import chainer_device
from deepexhaustive.model.network import ExhaustiveModel, make_optimiser
from deepexhaustive.model.operations import Engine
from deepexhaustive.model.vocabulary import Vocabulary
from deepexhaustive.model.weights import (
    draw_weights,
    get_weights,
    parameters,
    seeded_chainer,
    set_weights,
)
from deepexhaustive.runtime.tensors import Arrays
from deepexhaustive.scoring.counts import count
from deepexhaustive.training.feeding import Feeder
from deepexhaustive.training.job import Job
from deepexhaustive.training.record import Epoch

AVERAGE_EVERY = 8  # steps


class Trainer:
    """A job in progress. `average` is on the model's device, and `best` on the host."""

    def __init__(self, job: Job, engine: Engine, device: str) -> None:
        self.job, self.engine, self.settings = job, engine, job.settings
        known = job.init.vocabulary if job.init else Vocabulary()
        vocabulary = known.extended(job.corpus.train, job.settings.min_word_count)
        self.model = _first_model(job, vocabulary)
        self.model.to_device(chainer_device(device))
        self.classifier = Classifier(self.model, engine, vocabulary, job.vectors)
        self.feeder = Feeder(self.classifier, job.corpus.train)
        self.optimiser = make_optimiser(self.model)
        self._rate_name = "alpha" if hasattr(self.optimiser.hyperparam, "alpha") else "lr"
        self._first_rate = getattr(self.optimiser, self._rate_name)
        self.parameters = parameters(self.model)
        self.history: list[Epoch] = []
        self.best: Arrays = {}
        self.average: Arrays = {}
        if self.settings.averaged_steps:
            self.average = {name: p.array.copy() for name, p in self.parameters.items()}

    @property
    def best_epoch(self) -> int:
        """The first epoch with the highest dev F or, while that is 0, the latest."""
        scores = [epoch.f for epoch in self.history]
        return scores.index(max(scores)) + 1 if any(scores) else len(scores)

    @property
    def converged(self) -> bool:
        return len(self.history) - self.best_epoch >= self.settings.patience

    def step(self, batch: Batch, targets: np.ndarray) -> np.ndarray:
        """One update. The loss stays on the device."""
        loss = self.model.loss(batch, targets, self.engine)
        for parameter in self.parameters.values():
            parameter.cleargrad()
        loss.backward()
        for parameter in self.parameters.values():
            if not parameter.update_rule.enabled:
                parameter.cleargrad()  # Chainer's clipping would count a frozen one's gradient
        self.engine.update(self.optimiser)
        if self.average and self.optimiser.t % AVERAGE_EVERY == 0:
            # Early on the average looks back less far, so that it forgets the random start.
            looks_back = min(self.settings.averaged_steps, self.optimiser.t / 4)
            share = min(1, AVERAGE_EVERY / looks_back)
            for name, average in self.average.items():
                average += share * (self.parameters[name].array - average)
        return loss.array

    def train_epoch(self, on_step: Callable[[], None] = lambda: None) -> Epoch:
        started, epoch, settings = time.perf_counter(), len(self.history) + 1, self.settings
        rate = self._first_rate * settings.learning_rate_decay ** (epoch - 1)
        setattr(self.optimiser, self._rate_name, rate)
        losses = []
        with np.errstate(all="ignore"), seeded_chainer(self.job.seed, epoch):
            for batch, targets in self.feeder.epoch(self.job.seed, epoch):
                losses.append(self.step(batch, targets))
                on_step()
            loss = float(self.model.xp.stack(losses).mean())
            total = float(sum(parameter.array.sum() for parameter in self.parameters.values()))
        if not math.isfinite(loss + total):
            kept = f"; the checkpoint of epoch {epoch - 1} is kept" if self.history else ""
            raise Error(f"the loss or a weight is not finite in epoch {epoch}{kept}")

        with self._averaged():
            dev = self.classifier.predict(self.job.corpus.dev)
            counts = count(dev.gold, dev.mentions(settings.threshold, settings.overlaps))
            seconds = time.perf_counter() - started
            self.history.append(Epoch(loss, counts.p, counts.r, counts.f, seconds))
            if self.best_epoch == epoch:
                self.best = get_weights(self.model)
        return self.history[-1]

    @contextmanager
    def _averaged(self) -> Iterator[None]:
        """The model holds the averaged weights, if there are any, while the block runs."""

        def swap() -> None:
            for name, average in self.average.items():
                parameter = self.parameters[name]
                self.average[name], parameter.array = parameter.array, average

        swap()
        try:
            yield
        finally:
            swap()


def _first_model(job: Job, vocabulary: Vocabulary) -> ExhaustiveModel:
    """On the host, with weights from the seed, the vectors, and any model that is fine-tuned."""
    with seeded_chainer(job.seed, 0):
        model = ExhaustiveModel(job.settings, vocabulary, job.vectors.size)
        vectors = job.vectors.look_up(vocabulary.words) if len(job.vectors.words) else None
        draw_weights(model, vectors, job.seed)
        if any(parameter.array is None for parameter in model.params()):
            # A link that was given no input size makes its parameters when it first runs.
            words = [example.words for example in job.corpus.train[:2]]
            model(make_batch(words, vocabulary, job.vectors, job.settings.max_region))
    if job.init:
        weights = get_weights(model)
        for name in weights.keys() & job.init.weights.keys():
            new, trained = np.atleast_1d(weights[name], job.init.weights[name])
            if new.shape[1:] != trained.shape[1:]:
                raise Error(f"these settings change the size of {name}, so it cannot be fine-tuned")
            shared = min(len(trained), len(new))  # new words, types and widths come last
            new[:shared] = trained[:shared]
        set_weights(model, weights)
    return model
