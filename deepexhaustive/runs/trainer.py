"""Train a tagger: epochs, weight averaging, dev scores and early stopping."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.devices.backend import use_device
from deepexhaustive.errors import Error
from deepexhaustive.framework import chainer
from deepexhaustive.metrics import Counts, count
from deepexhaustive.model.batches import Batch
from deepexhaustive.model.encoders.base import Encoder
from deepexhaustive.model.engine import Engine
from deepexhaustive.model.network import make_optimiser
from deepexhaustive.model.targets import Targets, TargetTable
from deepexhaustive.model.weights import get_weights, seeded_chainer, set_weights
from deepexhaustive.predict import Classifier, Predictions
from deepexhaustive.runs.artifacts import make_record, make_saved_model
from deepexhaustive.runs.base_trainer import BaseTrainer
from deepexhaustive.runs.fine_tuning import copy_start, keep_old_types
from deepexhaustive.runs.headers import Origin
from deepexhaustive.runs.job import Job
from deepexhaustive.runs.record import Epoch, Record
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.runtime.progress import Progress
from deepexhaustive.runtime.tensors import Arrays, under_prefix, with_prefix
from deepexhaustive.text.tokens import RECUT

AVERAGE_EVERY = 8  # steps


class Diverged(Error):
    """Training has reached values that are not finite."""


class Trainer(BaseTrainer):
    """Trains on a corpus. A round is an epoch.

    `average` holds the averaged weights on the network's device, and `best` those of the best epoch
    on the host. The encoder may cache its states in the folder `scratch`.
    """

    def __init__(
        self,
        job: Job[Corpus],
        engine: Engine,
        device: str,
        scratch: Path | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.job, self.settings, self.device = job, job.settings, device

        def precompute(encoder: Encoder, network: chainer.Chain) -> Encoder:
            if not (scratch and progress):
                return encoder
            repeated = [example.words for example in (*job.data.train, *job.data.dev)]
            return encoder.precomputed(repeated, network, engine, scratch, progress)

        self.examples, labels, self._teacher = keep_old_types(job, engine, device, precompute)
        sentences = [example.words for example in self.examples]
        encoder = job.encoder.fitted(sentences, _min_word_count(job))
        with seeded_chainer(job.seed, 0):
            network = encoder.new_network(len(labels), job.seed, sentences[:2])
        copy_start(job, network, labels)
        network.to_device(use_device(device))
        encoder = precompute(encoder, network)

        super().__init__(network, make_optimiser(network), engine)
        self.classifier = Classifier(network, encoder, labels, engine)
        self._batch = encoder.training_batches(sentences, network)
        self._targets = TargetTable(self.examples, labels, self.settings)
        self._rate_name = "alpha" if hasattr(self.optimiser.hyperparam, "alpha") else "lr"
        self._first_rate = getattr(self.optimiser, self._rate_name)
        self._starts = range(0, len(sentences), self.settings.batch_size)
        # A small corpus is repeated until an epoch has at least `min_epoch_steps` steps.
        self._passes = max(1, math.ceil(self.settings.min_epoch_steps / len(self._starts)))
        self.history: list[Epoch] = []
        self.best: Arrays = {}
        self.average: Arrays = {}
        if self.settings.averaged_steps:
            self.average = {name: p.array.copy() for name, p in self.parameters.items()}

    def batches(self, epoch: int) -> Iterator[tuple[Batch, Targets]]:
        """An epoch's shuffled batches, with their dropout and targets. Epochs count from 1."""
        random = np.random.default_rng([self.job.seed, epoch])
        for _ in range(self._passes):
            order = random.permutation(len(self.examples))
            for start in self._starts:
                numbers = order[start : start + self.settings.batch_size]
                taught = self._teacher.targets(numbers, random) if self._teacher else None
                batch = self._batch(numbers, random)
                yield batch, self._targets.select(numbers, batch, self.network.device, taught)

    def step(self, batch: Batch, targets: Targets) -> np.ndarray:
        loss = self.update(self.network.loss(batch, targets, self.engine))
        if self.average and self.optimiser.t % AVERAGE_EVERY == 0:
            # Early on the average looks back less far, so that it forgets the random start.
            looks_back = min(self.settings.averaged_steps, self.optimiser.t / 4)
            share = min(1, AVERAGE_EVERY / looks_back)
            for name, average in self.average.items():
                average += share * (self.parameters[name].array - average)
        return loss

    def train_epoch(self, on_step: Callable[[], None] = lambda: None) -> Epoch:
        started, epoch = time.perf_counter(), len(self.history) + 1
        decay = self.settings.learning_rate_decay ** (epoch - 1)
        setattr(self.optimiser, self._rate_name, self._first_rate * decay)
        losses = []
        with np.errstate(all="ignore"), seeded_chainer(self.job.seed, epoch):
            for batch, targets in self.batches(epoch):
                self.classifier.encoder.set_rates(self.network, self.optimiser.t, decay)
                losses.append(self.step(batch, targets))
                on_step()
            loss = float(self.network.xp.stack(losses).mean())
            total = float(sum(parameter.array.sum() for parameter in self.parameters.values()))
        if not math.isfinite(loss + total):
            kept = f"; the checkpoint of epoch {epoch - 1} is kept" if self.history else ""
            raise Diverged(f"the loss or a weight is not finite in epoch {epoch}{kept}")

        with self.averaged():
            dev = self.score(self.classifier.predict(self.job.data.dev))
            self.history.append(Epoch(loss, dev.p, dev.r, dev.f, time.perf_counter() - started))
            if self.best_epoch == epoch:
                self.best = get_weights(self.network)
        return self.history[-1]

    def score(self, predictions: Predictions) -> Counts:
        found = predictions.mentions(self.settings.threshold, self.settings.overlaps)
        return count(predictions.gold, found)

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """The network holds the averaged weights, if there are any, while the block runs."""

        def swap() -> None:
            for name, average in self.average.items():
                parameter = self.parameters[name]
                self.average[name], parameter.array = parameter.array, average

        swap()
        try:
            yield
        finally:
            swap()

    @property
    def best_epoch(self) -> int:
        """The first epoch with the highest dev F or, while that is 0, the latest."""
        scores = [epoch.f for epoch in self.history]
        return scores.index(max(scores)) + 1 if any(scores) else len(scores)

    @property
    def converged(self) -> bool:
        return len(self.history) - self.best_epoch >= self.settings.patience

    @property
    def finished(self) -> bool:
        return self.converged or len(self.history) >= self.settings.epochs

    @property
    def position(self) -> str:
        return f"epoch {len(self.history)}"

    def train_round(self, progress: Progress) -> None:
        title = f"epoch {len(self.history) + 1}"
        with progress.counting(title, self._passes * len(self._starts)) as advance:
            epoch = self.train_epoch(advance)
        scores = f"P {epoch.p:.1f}  R {epoch.r:.1f}  F {epoch.f:.1f}"
        progress.say(f"{title}  loss {epoch.loss:.3f}  dev {scores}  ({epoch.seconds:.0f} s)")

    def results(self, origin: Origin) -> tuple[SavedModel, Record]:
        set_weights(self.network, self.best)
        record = make_record(
            self.job,
            origin,
            self.classifier,
            self.history,
            self.best_epoch,
            self.converged,
            self.device,
        )
        return make_saved_model(self.job, record, self.classifier, self.best), record

    def state(self) -> tuple[dict[str, Any], Arrays]:
        header = {"steps": self.optimiser.t, "history": msgspec.to_builtins(self.history)}
        return header, super().state()[1] | with_prefix("best/", self.best)

    def restore(self, header: dict[str, Any], arrays: Arrays) -> None:
        self.best = under_prefix("best/", arrays)
        set_weights(self.network, self.best)  # only to check them
        super().restore(header, arrays)
        self.history = msgspec.convert(header["history"], list[Epoch])
        self.set_steps(msgspec.convert(header["steps"], int))

    def running_means(self) -> Arrays:
        return super().running_means() | with_prefix("average/", self.average)


def _min_word_count(job: Job[Corpus]) -> int:
    """A run that an earlier release began trains its commonest word, however rare that is."""
    if job.data.tokeniser.endswith(RECUT):
        return job.settings.min_word_count
    counts = Counter(word for example in job.data.train for word in example.words)
    return min(job.settings.min_word_count, max(counts.values()))
