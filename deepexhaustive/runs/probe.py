"""Tell whether the training code has been edited, by what it computes on a fixed sample.

The probe trains a tiny network for a few steps, on sentences that use every feature of the job's
kind. A run stores the resulting figures, and the package has those of the released code. An edit
that changes the computation changes them. A refactoring or a new head does not.

Changing how a figure is measured needs a new file format. Adding one does not, since a run is
compared only on the figures that it stores.
"""

import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.decoding import Predictions
from deepexhaustive.documents import from_tokens
from deepexhaustive.fit import Diverged, Trainer, fit
from deepexhaustive.metrics import Epoch, Span
from deepexhaustive.model.encoder import SIZES, Encoder
from deepexhaustive.model.engine import Engine
from deepexhaustive.model.labels import Labels
from deepexhaustive.model.weights import get_weights, seeded_chainer
from deepexhaustive.recipes import ASSETS
from deepexhaustive.runs import checkpoint, earlier_formats
from deepexhaustive.runs.headers import About, Figures, Origin
from deepexhaustive.runs.job import Job
from deepexhaustive.runs.pretraining import Pretrainer, PretrainingJob, UnlabelledText
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.sample import (
    TOLERANCE,
    WORDS,
    alike,
    architecture,
    checksum,
    fixed_scores,
    sample_encoder,
)
from deepexhaustive.settings import Settings
from deepexhaustive.text.examples import Example

RELEASED_FIGURES = ASSETS / "released-probe.json"
# These figures follow several updates, which magnify the differences in processors' rounding.
TOLERANCES = {"losses": 3e-4, "trained scores": 3e-3, "predictions": 3e-3}

# The sample's settings. A job keeps its architecture, and any setting that an edit has added.
_TINY = {"character_size": 5, "character_units": 6, "lstm_units": 9, "max_region": 10}
_PAPER = {"batch_size": 4, "learning_rate": 0.001, "gradient_clip": 5.0, "patience": 3}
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
    "agreement": 0.5,
}
_NO_TRANSFORMER = {k: v for k, v in asdict(Settings()).items() if k.startswith("transformer")}
_LONG = WORDS + WORDS[:5]
_SENTENCES = (*(WORDS[k : 2 * k + 3] for k in range(6)), _LONG, ("ZqxZqx12", *WORDS[:4]))
_SPANS = (((0, 2, "A"), (1, 2, "B")), ((0, 3, "A"), (0, 3, "B")), (), ((1, 3, "B"),))


class Probe:
    """Probes the current code for one job. It runs once, on the CPU, when it is first needed."""

    def __init__(self, job: Job, engine: Engine) -> None:
        self.job, self.engine = job, engine

    @cached_property
    def figures(self) -> dict[str, Figures]:
        """The figures of each part of the code that the job uses, by the part's name."""
        try:
            return self._measure_samples(_TINY)
        except Exception:  # edited code may work only at the job's own sizes
            return self._measure_samples({name: getattr(self.job.settings, name) for name in SIZES})

    @property
    def is_edited(self) -> bool | None:
        """Whether the code trains differently from the released code. None for a new head."""
        released = json.loads(RELEASED_FIGURES.read_bytes())
        if not all(_same(self.figures[p], released[p]) for p in self.figures if p in released):
            return True
        return False if self.figures.keys() <= released.keys() else None

    def matches(self, stored: Origin) -> bool:
        """Whether the current code would reproduce a stored run of this job."""
        if stored.probe:
            return all(
                _same(self.figures.get(part, {}), stored.probe[part]) for part in stored.probe
            )
        if stored.behaviour:
            return _same(self._format_2_figures, stored.behaviour)
        return stored.model_code in earlier_formats.FORMAT_1_CODE and self.is_edited is False

    @cached_property
    def _format_2_figures(self) -> Figures:
        job = self.job
        if not isinstance(job, PretrainingJob):
            corpus, changes = earlier_formats.probed_in_format_2(job.data, job.settings)
            job = replace(job, data=corpus).changed(**changes)
        return self._measure(job)

    def _measure_samples(self, sizes: dict[str, Any]) -> dict[str, Figures]:
        return {name: self._measure(sample) for name, sample in _samples(self.job, sizes)}

    def _measure(self, job: Job) -> Figures:
        with _quietly(), self.engine.threads(1), seeded_chainer(0):
            try:
                trainer = replace(job, seed=0).trainer(self.engine)
                if isinstance(trainer, Pretrainer):
                    return _pretraining(trainer) | _optimiser(trainer)
                return _training(trainer) | _optimiser(trainer) | _stopping(trainer)
            except Diverged:  # the real training says so, if it gets that far
                return {"diverges": [1.0]}


def _samples(job: Job, sizes: dict[str, Any]) -> Iterator[tuple[str, Job]]:
    """A tiny job for each part of the code that `job` uses, with the part's name.

    The parts are apart so that an edit to a transformer, say, leaves the paper's runs valid.
    """
    own, off = job.settings, {name: getattr(Settings(), name) for name in _BEYOND_THE_PAPER}
    hidden = 7 if sizes is _TINY and own.hidden_units else own.hidden_units
    paper = own.changed(_PAPER | off | _NO_TRANSFORMER | sizes | {"hidden_units": hidden})
    paper = paper.changed({"rehearsal": 0})
    if isinstance(job, PretrainingJob):
        text = UnlabelledText.from_documents([from_tokens("", [(s, ()) for s in _SENTENCES])], "en")
        name = f"pretraining: {'characters' if own.characters else 'words only'}"
        yield name, PretrainingJob(text, sample_encoder(paper))
        return

    has_partial_annotation = any(example.unannotated for example in job.data.train)
    has_other_settings = any(getattr(own, name) != off[name] for name in off)
    if not (has_partial_annotation or has_other_settings or job.data.combines_types or job.initial):
        yield f"paper: {architecture(own)}", Job(_corpus(), sample_encoder(paper))
    else:
        encoder = sample_encoder(paper.changed(_BEYOND_THE_PAPER))
        corpus = _corpus(unannotated={"B"}, combines_types=True)
        yield f"beyond: {architecture(own)}", Job(corpus, encoder, initial=_model(encoder, ("A",)))

    plain = paper.changed({"head": "auto", "hidden_units": 0, "representation": "both"})
    plain = plain.changed({"characters": True, "input_dropout": 0.2})
    if job.initial and job.initial.labels.types and has_partial_annotation:
        encoder, corpus = sample_encoder(plain), _corpus(unannotated={"C"}, combines_types=True)
        yield "teacher", Job(corpus, encoder, initial=_model(encoder, ("A", "C")))
    if job.initial and job.initial.labels.types and own.rehearsal:
        encoder = sample_encoder(plain.changed({"rehearsal": 2}))
        corpus = _corpus(unannotated={"A"}, combines_types=True)
        yield "rehearsal", Job(corpus, encoder, initial=_model(encoder, ("A", "C")))
    if own.has_transformer:
        with _sample_transformer(plain, own) as encoder:
            kind = "fine-tuned" if own.transformer_rate else "frozen"
            yield f"transformer: {kind}", Job(_corpus(), encoder)


def _corpus(unannotated: set[str] | None = None, combines_types: bool = False) -> Corpus:
    """Nested mentions, two types on one span, and a sentence longer than a region."""
    examples = []
    for k, words in enumerate(_SENTENCES):
        unknown = frozenset(unannotated or ()) if k % 4 == 2 else frozenset()
        longest = ((2, 12, "A"),) if len(words) > len(WORDS) else ()
        examples.append(Example(words, _SPANS[k % 4] + longest, k // 4, unknown))
    return Corpus("", "", examples, examples[:1], [], combines_types)


def _model(encoder: Encoder, types: tuple[str, ...]) -> SavedModel:
    """An initial model with random weights."""
    labels = Labels(types)
    with seeded_chainer(1):
        network = encoder.new_network(len(labels), 1, _SENTENCES[:2])
    scores = fixed_scores(network, encoder)
    return SavedModel(encoder, labels, get_weights(network), "", About(), scores=scores)


@contextmanager
def _sample_transformer(plain: Settings, own: Settings) -> Iterator[Encoder]:
    from deepexhaustive.transformer.encoder import with_transformer
    from deepexhaustive.transformer.sample import write_sample  # slow to import

    with TemporaryDirectory() as folder:
        write_sample(Path(folder))
        rate = 0.001 if own.transformer_rate else 0.0
        settings = plain.changed({"transformer": folder, "transformer_rate": rate})
        yield with_transformer(sample_encoder(settings), None)


def _same(found: Figures, expected: Figures) -> bool:
    return all(
        alike(found.get(name, []), figures, TOLERANCES.get(name, TOLERANCE))
        for name, figures in expected.items()
    )


def _training(trainer: Trainer) -> Figures:
    network, engine = trainer.network, trainer.engine
    first = network.loss(*next(trainer.batches(1)), engine)
    # An untrained network scores neighbouring regions alike, so its loss hides moved targets.
    targets = np.vstack([each.probabilities[:, 1:] for _, each in trainer.batches(1)])
    trainer.patience = sys.maxsize
    fit(trainer, 2)
    # A late epoch shows schedules and the average of the weights.
    trainer.history *= 15
    checkpoint.set_steps(trainer, 999)
    fit(trainer, 31)
    with trainer.averaged_weights():
        scores = fixed_scores(network, trainer.encoder, engine)
        found = trainer.classifier.predict(trainer.train[:3])
    gold = {span[:3] for span in found.gold}
    is_gold = [tuple(region) in gold for region in found.regions.tolist()]
    return {
        "first loss": [float(first.array)],
        "targets": checksum(targets),
        "predictions": found.probabilities[is_gold].sum(axis=0).tolist(),
        "losses": [epoch.loss for epoch in trainer.history[-3:]],
        "trained scores": checksum(scores),
    }


def _pretraining(pretrainer: Pretrainer) -> Figures:
    losses = []
    for step in (0, pretrainer.steps - 1, 0):
        pretrainer.set_rate_of(step)
        losses.append(float(pretrainer.step(*pretrainer.batch_of(step))))
    return {"first loss": losses[:1], "losses": losses[1:], "steps": [float(pretrainer.steps)]}


def _optimiser(trainer: Trainer) -> Figures:
    """Updates by fixed gradients. A tiny one shows weight decay, and a huge one clipping."""
    random, measured = np.random.default_rng(0), {}
    values = random.random(4099, np.float32) - 0.5
    parameters = list(trainer.parameters.values())
    for array in checkpoint.optimiser_state(trainer).values():
        array[...] = 0
    for name, scale in (("tiny", 1e-7), ("small", 1e-3), ("huge", 1e3)):
        values = random.permutation(values)
        for parameter in parameters:
            parameter.array[...] = np.resize(values / 100, parameter.shape)
            parameter.grad = np.resize(np.float32(scale) * values[::-1], parameter.shape)
        trainer.engine.update(trainer.optimiser)
        firsts = [p.array.ravel()[: len(values)] for p in parameters]
        moves = np.concatenate([first - values[: len(first)] / 100 for first in firsts])
        measured[f"update by a {name} gradient"] = checksum(moves, 3)
    return measured


def _stopping(trainer: Trainer) -> Figures:
    """Early stopping on a made-up history, and the score of made-up predictions."""
    trainer.history, trainer.patience, stops = [], trainer.settings.patience, []
    for number, f in enumerate((0, 0, 0, 0, 50, 60, 60, 59, 60.01, *range(58, 40, -1))):
        trainer.history.append(Epoch(1 / (number + 1), number, 2 * f % 7, f, 0))
        stops.append(trainer.best_epoch + trainer.converged / 2)
    regions = np.array([(0, start, start + size) for start in range(40) for size in (1, 2, 3)])
    probabilities = np.random.default_rng(0).dirichlet([1, 1, 1], len(regions))
    gold = tuple(Span(0, start, end, "A") for _, start, end in regions[::2].tolist())
    made_up = Predictions(Labels(("A", "B")), (42,), (0,), gold, regions, probabilities)
    counts = trainer.score(made_up)
    return {"stopping": stops, "scoring": [counts.p, counts.r, counts.f]}


@contextmanager
def _quietly() -> Iterator[None]:
    """Silence the probe's messages. The real training gives any warning again."""
    logger = logging.getLogger("deepexhaustive")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
