"""Detect whether the training code has been edited since a stored run was made.

A run stores its *behaviour*: losses, scores and updates from a few seeded steps on a few of its
sentences. Any edit that changes the computation changes them. A refactoring or a new head does not.

Changing how one of these figures is measured needs a new file format. Adding one does not, since a
run is compared only on those that it stores.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.documents import from_tokens
from deepexhaustive.metrics import Span
from deepexhaustive.model.engine import Engine
from deepexhaustive.model.labels import Labels, types_by_span
from deepexhaustive.model.weights import seeded_chainer
from deepexhaustive.own_data.pretraining import Pretrainer
from deepexhaustive.own_data.unlabelled import UnlabelledText
from deepexhaustive.predict import Predictions
from deepexhaustive.runs import reference_scores
from deepexhaustive.runs.base_trainer import BaseTrainer
from deepexhaustive.runs.headers import Behaviour, Origin
from deepexhaustive.runs.job import Job
from deepexhaustive.runs.record import Epoch
from deepexhaustive.runs.trainer import Diverged, Trainer
from deepexhaustive.settings import Settings
from deepexhaustive.text.examples import Example

# Figures that follow several updates, which magnify the rounding that differs between processors.
TOLERANCES = {"losses": 3e-4, "trained scores": 3e-3, "predictions": 3e-3}
LONGEST_SENTENCE = 150
# The source code of the last release with format 1, as Python 3.11 and 3.12 gave its digest.
_FORMAT_1_CODE = ("", "e48d1dd4ee1c", "0c1a62ae1b54")
_BEYOND_THE_PAPER: dict[str, Any] = {
    "min_word_count": 2,
    "input_dropout": 0.2,
    "lstm_dropout": 0.2,
    "word_dropout": 0.2,
    "boundary_smoothing": 0.2,
    "learning_rate_decay": 0.9,
    "averaged_steps": 100,
    "min_epoch_steps": 3,
    "threshold": 0.4,
    "overlaps": "nested",
}


class TrainingCode:
    """Probes the current code on one job. The probe runs once, on the CPU, when it is needed."""

    def __init__(self, job: Job[Any], engine: Engine) -> None:
        self.job, self.engine = job, engine

    @cached_property
    def behaviour(self) -> Behaviour:
        job = replace(self.job, seed=0)
        with _quietly(), job.encoder.threads(self.engine, 1), seeded_chainer(0):
            if isinstance(job.data, UnlabelledText):
                return _pretraining(Pretrainer(job, self.engine, "cpu"))
            try:
                return _training(Trainer(_shortened(job), self.engine, "cpu"))
            except Diverged:  # the real training says so, if it gets that far
                return {"diverges": [1.0]}

    @cached_property
    def is_edited(self) -> bool | None:
        """Whether the code trains differently from the released code. None for a custom head."""
        name, sample = format_1_sample(self.job.settings, isinstance(self.job.data, UnlabelledText))
        known = reference_scores.format_1_behaviour().get(name)
        return (
            None if known is None else not _same(TrainingCode(sample, self.engine).behaviour, known)
        )

    def made(self, origin: Origin) -> bool:
        """Whether the current code would reproduce a stored run of this job."""
        if origin.behaviour:
            return _same(self.behaviour, origin.behaviour)
        return origin.model_code in _FORMAT_1_CODE and self.is_edited is False


def format_1_sample(settings: Settings, pretraining: bool) -> tuple[str, Job[Any]]:
    """A fixed job that runs the same parts of the code as these settings do, and its name."""
    sentences = [reference_scores.WORDS[k : 2 * k + 3] for k in range(8)]
    kind = Settings(
        characters=settings.characters,
        representation=settings.representation,
        head=settings.head_name,
        hidden_units=256 if settings.hidden_units else 0,
    )
    if pretraining:
        text = UnlabelledText.from_documents([from_tokens("", [(s, ()) for s in sentences])], "en")
        kind = Settings(characters=settings.characters)
        return f"pretraining: {reference_scores.family(kind)}", Job(
            text, reference_scores.sample_encoder(kind)
        )
    beyond = any(
        getattr(settings, name) != getattr(kind, name)
        for name in _BEYOND_THE_PAPER
        if name != "overlaps"
    )
    examples = [Example(s, ((0, 2, "A"), (1, 2, "B"))[k % 3 :]) for k, s in enumerate(sentences)]
    encoder = reference_scores.sample_encoder(
        replace(kind, **_BEYOND_THE_PAPER) if beyond else kind
    )
    name = f"training{' beyond the paper' * beyond}: {reference_scores.family(kind)}"
    return name, Job(Corpus("", "", examples, [], []), encoder)


def _same(found: Behaviour, expected: Behaviour) -> bool:
    return all(
        reference_scores.alike(
            found.get(name, []), figures, TOLERANCES.get(name, reference_scores.TOLERANCE)
        )
        for name, figures in expected.items()
    )


def _shortened(job: Job[Corpus]) -> Job[Corpus]:
    """The job on a few sentences, in two batches, at a rate that keeps rounding small."""
    sample, settings = _varied(job.data.train), job.settings
    return replace(job, data=replace(job.data, train=sample, dev=sample[:1])).changed(
        batch_size=(len(sample) + 1) // 2,
        learning_rate=min(settings.learning_rate, 0.001),
        min_word_count=min(settings.min_word_count, 2),
        min_epoch_steps=min(settings.min_epoch_steps, 3),
    )


def _varied(examples: Sequence[Example]) -> list[Example]:
    """The first sentences, and the extremes on which an edit is most likely to show."""
    examples = [e for e in examples if len(e.words) <= LONGEST_SENTENCE] or examples[:2]
    return [
        *examples[:2],
        max(examples, key=lambda e: len(e.words)),
        min(examples, key=lambda e: (len(e.spans), len(e.words))),
        max(examples, key=lambda e: max(map(len, e.words))),
        max(examples, key=lambda e: max((end - start for start, end, _ in e.spans), default=0)),
        max(examples, key=lambda e: (len(e.spans) - len(types_by_span(e)), len(e.spans))),
        max(examples, key=lambda e: len(e.unmarked)),
    ]


def _training(trainer: Trainer) -> Behaviour:
    network, encoder, engine = trainer.network, trainer.classifier.encoder, trainer.engine
    first = network.loss(*next(trainer.batches(1)), engine)
    # An untrained network scores neighbouring regions alike, so its loss hides moved targets.
    targets = np.vstack([each.probabilities[:, 1:] for _, each in trainer.batches(1)])
    measured = {"first loss": [float(first.array)], "targets": reference_scores.summary(targets)}
    losses = [trainer.train_epoch().loss for _ in range(2)]
    # A late epoch, for schedules and for the average of the weights.
    trainer.history *= 15
    trainer.set_steps(999)
    losses.append(trainer.train_epoch().loss)
    with trainer.averaged():
        scores = reference_scores.summary(reference_scores.fixed_scores(network, encoder, engine))
        found = trainer.classifier.predict(trainer.job.data.train[:3])
    gold = {span[:3] for span in found.gold}
    of_gold = [tuple(region) in gold for region in found.regions.tolist()]
    measured["predictions"] = found.probabilities[of_gold].sum(axis=0).tolist()
    measured |= {"losses": losses, "trained scores": scores, **_optimiser(trainer)}

    stops = []
    trainer.history = []
    for number, f in enumerate((0, 0, 0, 0, 50, 60, 60, 59, 60.01, *range(58, 40, -1))):
        trainer.history.append(Epoch(1 / (number + 1), number, 2 * f % 7, f, 0))
        stops.append(trainer.best_epoch + trainer.converged / 2)
    counts = trainer.score(_made_up_predictions())
    return measured | {"stopping": stops, "scoring": [counts.p, counts.r, counts.f]}


def _pretraining(pretrainer: Pretrainer) -> Behaviour:
    first, *later = (float(pretrainer.step(k)) for k in (0, pretrainer.steps - 1, 0))
    measured = {"first loss": [first], "losses": later, "steps": [float(pretrainer.steps)]}
    return measured | _optimiser(pretrainer)


def _optimiser(trainer: BaseTrainer) -> Behaviour:
    """Probe the optimiser with fixed gradients. A tiny one shows decay, and a huge one clipping."""
    random, measured = np.random.default_rng(0), {}
    values = random.random(4099, np.float32) - 0.5
    parameters = list(trainer.parameters.values())
    for array in trainer.running_means().values():
        array[...] = 0
    for name, scale in (("tiny", 1e-7), ("small", 1e-3), ("huge", 1e3)):
        values = random.permutation(values)
        for parameter in parameters:
            parameter.array[...] = np.resize(values / 100, parameter.shape)
            parameter.grad = np.resize(np.float32(scale) * values[::-1], parameter.shape)
        trainer.engine.update(trainer.optimiser)
        firsts = [p.array.ravel()[: len(values)] for p in parameters]
        moves = np.concatenate([first - values[: len(first)] / 100 for first in firsts])
        measured[f"update by a {name} gradient"] = reference_scores.summary(moves, 3)
    return measured


def _made_up_predictions() -> Predictions:
    regions = np.array([(0, start, start + size) for start in range(40) for size in (1, 2, 3)])
    probabilities = np.random.default_rng(0).dirichlet([1, 1, 1], len(regions))
    gold = tuple(Span(0, start, end, "A") for _, start, end in regions[::2].tolist())
    return Predictions(Labels(("A", "B")), (42,), (0,), gold, regions, probabilities)


@contextmanager
def _quietly() -> Iterator[None]:
    """Silence the probe's warnings, which the real training gives again."""
    logger = logging.getLogger("deepexhaustive")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
