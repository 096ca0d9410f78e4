"""Build the record and the saved model of a finished training."""

import platform
from collections.abc import Sequence
from importlib.metadata import version

from threadpoolctl import threadpool_info

from deepexhaustive import __version__
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.devices.cards import gpu_names
from deepexhaustive.framework import chainer
from deepexhaustive.predict import Classifier
from deepexhaustive.reports.corpus_statistics import describe_splits
from deepexhaustive.reports.provenance import fingerprint, training_fingerprint, training_overlap
from deepexhaustive.runs.headers import About, Origin
from deepexhaustive.runs.job import Job
from deepexhaustive.runs.record import Epoch, Record
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.runtime.tensors import Arrays


def make_record(
    job: Job[Corpus],
    origin: Origin,
    classifier: Classifier,
    history: Sequence[Epoch],
    best_epoch: int,
    converged: bool,
    device: str,
) -> Record:
    corpus = job.data
    held_out = {name: split for name, split in corpus.splits.items() if name != "train"}
    return Record(
        key=job.key,
        data=f"{corpus.name}#{corpus.digest}",
        tokeniser=corpus.tokeniser,
        seed=job.seed,
        settings=job.settings,
        history=tuple(history),
        best_epoch=best_epoch,
        converged=converged,
        environment=describe_environment(classifier.engine.name, device),
        statistics=describe_splits(corpus.splits),
        predictions={name: classifier.predict(split) for name, split in held_out.items()},
        init=job.start.signature if job.start else "",
        origin=origin,
        **job.encoder.resources,
    )


def make_saved_model(
    job: Job[Corpus], record: Record, classifier: Classifier, weights: Arrays
) -> SavedModel:
    start, best = job.start, record.history[record.best_epoch - 1]
    inherited = training_fingerprint(start.training_sentences, start.about.data) if start else None
    learned = fingerprint((example.words for example in job.data.train), inherited)
    dev = {"p": best.p, "r": best.r, "f": best.f}
    overlap = training_overlap("dev", (example.words for example in job.data.dev), learned)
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
        classifier.encoder,
        classifier.labels,
        weights,
        record.tokeniser,
        about,
        job.language,
        learned,
        record.origin,
    )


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
