"""`Job`: what to train. It makes its trainer, and turns that into a model and a record."""

import hashlib
import json
import platform
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from threadpoolctl import threadpool_info

from deepexhaustive import __version__
from deepexhaustive.agreement import classifier_class
from deepexhaustive.calibration import Calibration, calibrate
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.decoding import Predictions
from deepexhaustive.devices.backend import use_device
from deepexhaustive.devices.cards import gpu_names
from deepexhaustive.errors import Error
from deepexhaustive.fit import Trainer
from deepexhaustive.framework import chainer
from deepexhaustive.model.encoder import SIZES, Encoder, Sentences
from deepexhaustive.model.engine import Engine
from deepexhaustive.model.heads import check_head
from deepexhaustive.model.labels import Labels
from deepexhaustive.model.vectors import Vectors
from deepexhaustive.model.weights import seeded_chainer, set_weights
from deepexhaustive.predict import Classifier
from deepexhaustive.progress import Progress
from deepexhaustive.recipes import Recipe
from deepexhaustive.reports import bootstrap
from deepexhaustive.reports.corpus_statistics import describe_splits
from deepexhaustive.reports.provenance import (
    Overlap,
    count_parameters,
    fingerprint,
    share_seen,
    training_fingerprint,
    training_overlap,
)
from deepexhaustive.runs.cross_validation import CrossValidatingTrainer
from deepexhaustive.runs.fine_tuning import DistillingTrainer, copy_weights, keep_old_types
from deepexhaustive.runs.headers import About, Origin, locate_model
from deepexhaustive.runs.record import Record
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.settings import Settings
from deepexhaustive.text.languages import DEFAULT_LANGUAGE
from deepexhaustive.text.tokens import RETOKENISE
from deepexhaustive.type_selection import TypeSelection
from deepexhaustive.vectors.loading import open_vectors

_ENOUGH_TO_RECALIBRATE = 200  # dev mentions
_ADVICE = "choose a recipe without an encoder, such as tuned, or pretrain one that fits"


@dataclass(frozen=True)
class Job:
    """One training on a corpus.

    Attributes:
        initial: The model or pretrained encoder whose weights it starts from, if any.
        types: Which of the initial model's types are kept, and under what names.
        folds: The numbers of the training sentences in each fold. A corpus without dev data is
            cross-validated on these.
    """

    data: Corpus
    encoder: Encoder
    seed: int = 1
    initial: SavedModel | None = None
    language: str = DEFAULT_LANGUAGE
    types: TypeSelection | None = field(default=None, kw_only=True)
    folds: tuple[tuple[int, ...], ...] = field(default=(), kw_only=True)

    has_record: ClassVar[bool] = True

    @property
    def settings(self) -> Settings:
        return self.encoder.settings

    @property
    def epochs(self) -> int:
        """The most that it trains for."""
        return self.settings.epochs

    def changed(self, **changes: Any) -> Self:
        """The same job under other settings."""
        settings = self.settings.changed(changes)
        return replace(self, encoder=replace(self.encoder, settings=settings))

    @cached_property
    def facts(self) -> dict[str, Any]:
        """The settings and inputs by name, so that a message can say how a stored run differs."""
        settings = asdict(self.settings) | {"head": self.settings.head_name}
        del settings["epochs"]
        return {
            **settings,
            **{name: _digest_in(each) for name, each in self.encoder.resources.items()},
            "data": self.data.digest,
            "tokeniser": self.data.tokeniser,
            "seed": self.seed,
            "language": self.language,
            "start": self.initial and self.initial.about.key,  # files store this name
        }

    @cached_property
    def key(self) -> str:
        """A digest of what decides the result. Stored runs are found by it, so it never changes."""
        settings = self.settings.differences()
        settings.pop("epochs", None)
        if "transformer" in settings:  # its folder may move, but its digest stays
            settings["transformer"] = self.facts["transformer"]
        parts: list[object] = [self.facts["data"], self.facts["vectors"], self.seed, settings]
        if self.initial:
            parts.append([self.initial.about.key, self.initial.about.best_epoch])
        if self.initial and self.initial.labels.types and self.types:
            parts.append(self.types.pairs)
        if self.language != DEFAULT_LANGUAGE:
            parts.append(self.language)
        return digest_of(parts)

    def trainer(
        self,
        engine: Engine,
        device: str = "cpu",
        scratch: Path | None = None,
        progress: Progress | None = None,
    ) -> Trainer:
        """A trainer of a new network. A frozen transformer caches its states in `scratch`."""
        progress = progress or Progress()
        trainer = self._plain_trainer(engine, device, scratch, progress)
        if self.data.dev or not self.folds:
            return trainer
        return CrossValidatingTrainer(trainer, self.data.train, self.folds, progress)

    def _plain_trainer(
        self, engine: Engine, device: str, scratch: Path | None, progress: Progress
    ) -> Trainer:
        def on_device(
            network: chainer.Chain, encoder: Encoder, labels: Labels, more: Sentences
        ) -> Classifier:
            network.to_device(use_device(device))
            if scratch:
                repeated = [example.words for example in (*self.data.train, *self.data.dev)]
                encoder = encoder.precomputed(
                    [*repeated, *more], network, engine, scratch, progress
                )
            return classifier_class(encoder.settings)(network, encoder, labels, engine)

        def load(model: SavedModel, settings: Settings, more: Sentences) -> Classifier:
            return on_device(
                model.network(), replace(model.encoder, settings=settings), model.labels, more
            )

        train = self.data.train
        labels, teacher = keep_old_types(self.data, self.settings, self.initial, self.types, load)
        sentences = [example.words for example in train]
        encoder = self.encoder.fitted(sentences, self._min_word_count())
        with seeded_chainer(self.seed, 0):
            network = encoder.new_network(len(labels), self.seed, sentences[:2])
        if self.initial:
            copy_weights(self.initial, self.types, Classifier(network, encoder, labels, engine))
        classifier = on_device(network, encoder, labels, teacher.made_up if teacher else ())
        if teacher:
            return DistillingTrainer(classifier, train, self.data.dev, self.seed, teacher)
        return Trainer(classifier, train, self.data.dev, self.seed)

    def finish(
        self, trainer: Trainer, origin: Origin, device: str
    ) -> tuple[SavedModel, Record | None]:
        """Restore the best epoch's weights, predict dev and test, and make the model and record."""
        set_weights(trainer.network, trainer.best)
        predictions = {"dev": trainer.predict_dev(trainer.best_epoch)}
        if self.data.test:
            predictions["test"] = trainer.classifier.predict(self.data.test)
        record = Record(
            key=self.key,
            data=f"{self.data.name}#{self.data.digest}",
            tokeniser=self.data.tokeniser,
            seed=self.seed,
            settings=self.settings,
            history=tuple(trainer.history),
            best_epoch=trainer.best_epoch,
            converged=trainer.converged,
            environment=describe_environment(trainer.engine.name, device),
            statistics=describe_splits(self.data.splits),
            predictions=predictions,
            init=self.initial.signature if self.initial else "",
            origin=origin,
            parameters=count_parameters({name: w.shape for name, w in trainer.best.items()}),
            **self.encoder.resources,
        )
        return self._model(trainer, record), record

    def check_finished(self, model: Path) -> None:
        """A subclass may raise `Error` for a finished model of this job that must not be reused."""

    def _model(self, trainer: Trainer, record: Record) -> SavedModel:
        initial, inherited = self.initial, None
        if initial:
            inherited = training_fingerprint(initial.training_sentences, initial.about.data)
        learned = fingerprint((example.words for example in self.data.train), inherited)
        dev, overlap = dev_score(record), self._dev_overlap(learned, inherited)
        if overlap.warning and overlap.percent:
            dev["train_overlap"] = overlap.percent
        about = About(
            key=record.key,
            data=record.data,
            sentences={name: split["sentences"] for name, split in record.statistics.items()},
            seed=record.seed,
            best_epoch=record.best_epoch,
            dev=dev,
            version=__version__,
            curves=[
                {"epoch": number, "loss": e.loss, "p": e.p, "r": e.r, "f": e.f}
                for number, e in enumerate(record.history, start=1)
            ],
        )
        return SavedModel(
            trainer.encoder,
            trainer.classifier.labels,
            trainer.best,
            record.tokeniser,
            about,
            self.language,
            learned,
            record.origin,
            calibration=self._calibration(record.predictions["dev"]),
        )

    def _calibration(self, dev: Predictions) -> Calibration:
        """Fit the calibration on dev. Fine-tuning keeps the initial model's if dev is too small."""
        if not (self.initial and self.initial.labels.types):
            return calibrate([dev], self.settings)
        evidence = [dev] if len(dev.gold) >= _ENOUGH_TO_RECALIBRATE else []
        return calibrate(evidence, self.settings, self.initial.calibration)

    def _dev_overlap(self, learned: np.ndarray, inherited: np.ndarray | None) -> Overlap:
        """How much of the dev text was among the sentences that its network was trained on."""
        if self.data.dev:
            return training_overlap("dev", (example.words for example in self.data.dev), learned)
        sentences, shares = [example.words for example in self.data.train], []
        for fold in map(set, self.folds):
            rest = fingerprint((s for k, s in enumerate(sentences) if k not in fold), inherited)
            shares.append(share_seen((sentences[k] for k in fold), rest))
        return Overlap("dev", 100 * sum(shares) / len(shares))

    def _min_word_count(self) -> int:
        """For a corpus that keeps its own tokens, such as GENIA, at most the highest word count."""
        if self.data.tokeniser.endswith(RETOKENISE):
            return self.settings.min_word_count
        counts = Counter(word for example in self.data.train for word in example.words)
        return min(self.settings.min_word_count, max(counts.values()))


def make_job(
    corpus: Corpus, recipe: Recipe, seed: int = 1, initial: SavedModel | None = None
) -> Job:
    """Open a recipe's vectors, transformer and initial model.

    `initial` is a model to fine-tune instead, which brings its own vectors.
    """
    check_head(recipe.settings)
    vectors = initial.encoder.vectors if initial else open_vectors(recipe.vectors)
    initial = initial or _initial_model(recipe)
    encoder = _encoder(recipe.settings, vectors, initial)
    if initial:
        _check_resources(initial, encoder)
    return Job(corpus, encoder, seed, initial)


def dev_score(record: Record) -> dict[str, int | float]:
    """The kept epoch's dev "p", "r" and "f", and the number of gold "mentions" that they rest on.

    "low" and "high" are the 95% interval of F, if there is enough text to sample.
    """
    best, dev = record.history[record.best_epoch - 1], record.predictions["dev"]
    score = {"p": best.p, "r": best.r, "f": best.f, "mentions": len(dev.gold)}
    _, units = bootstrap.resampling_units(dev.documents, [span.unit for span in dev.gold])
    found = dev.mentions(record.settings.threshold, record.settings.overlaps)
    tallies = bootstrap.occupied_tallies(set(dev.gold), [found], lambda span: units[span.unit])
    if tallies.shape[1] >= bootstrap.FEWEST_PARTS:
        score["low"], score["high"] = bootstrap.interval(tallies)
    return score


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def _encoder(settings: Settings, vectors: Vectors, initial: SavedModel | None) -> Encoder:
    encoder = Encoder(settings, vectors)
    if initial:
        encoder = replace(encoder, vocabulary=initial.encoder.vocabulary)
    if not settings.has_transformer:
        return encoder
    from deepexhaustive.transformer.encoder import with_transformer  # slow to import

    return with_transformer(encoder, initial.encoder if initial else None)


def _initial_model(recipe: Recipe) -> SavedModel | None:
    if recipe.init is None:
        return None
    if not recipe.init.exists():
        raise Error(f"{recipe.init} does not exist; `deepexhaustive pretrain` makes an encoder")
    initial = SavedModel.load(locate_model(recipe.init))
    for name in SIZES:
        if (had := getattr(initial.settings, name)) != (given := getattr(recipe.settings, name)):
            raise Error(f"{initial.path} was trained with {name}={had}, not {given}; {_ADVICE}")
    return initial


def _check_resources(initial: SavedModel, encoder: Encoder) -> None:
    advice = "keep what it has, or train a new model" if initial.labels.types else _ADVICE
    for name, had in initial.encoder.resources.items():
        given = encoder.resources.get(name, "none")
        if _digest_in(had) != _digest_in(given):
            raise Error(f"{initial.path} was trained with the {name} {had}, not {given}; {advice}")


def _digest_in(signature: str) -> str:
    return signature.rpartition("#")[2]


def describe_environment(engine: str, device: str) -> dict[str, str]:
    blas: dict[str, str] = next((i for i in threadpool_info() if i["user_api"] == "blas"), {})
    described = {
        "deepexhaustive": __version__,
        "python": platform.python_version(),
        "chainer": chainer.__version__,
        "numpy": version("numpy"),
        "numba": version("numba"),
        "blas": " ".join(filter(None, map(blas.get, ("internal_api", "version", "architecture")))),
        "system": f"{platform.system()} {platform.machine()}",
        "engine": engine,
        "device": device,
    }
    if device != "cpu":
        described["gpu"] = gpu_names()[int(device.removeprefix("gpu:"))]
        described["cupy"] = chainer.backends.cuda.cupy.__version__
    return described
