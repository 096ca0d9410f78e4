"""Run a job in a folder, from wherever that folder has got to."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from deepexhaustive import __version__
from deepexhaustive.errors import Error
from deepexhaustive.framework import chainer
from deepexhaustive.model.engines import chainer_device, choose_engine
from deepexhaustive.model.file import MODEL_NAME, SavedModel
from deepexhaustive.model.weights import set_weights
from deepexhaustive.runtime.devices import choose_device
from deepexhaustive.runtime.files import remove_drafts
from deepexhaustive.runtime.tensors import open_tensors
from deepexhaustive.scoring.statistics import describe_splits
from deepexhaustive.training.checkpoint import restore_checkpoint, save_checkpoint
from deepexhaustive.training.environment import describe_environment
from deepexhaustive.training.feeding import count_steps
from deepexhaustive.training.job import (
    CHECKPOINT_NAME,
    RECORD_NAME,
    Job,
    finished_record,
    warn_if_stale,
)
from deepexhaustive.training.record import Record
from deepexhaustive.training.trainer import Trainer

log = logging.getLogger(__name__)


def run(
    job: Job,
    folder: Path,
    *,
    device: str = "auto",
    engine: str | None = None,
    threads: int | None = None,
    progress: bool = True,
    label: str = "",
    embed_vectors: bool = False,
    retrain: bool = False,
) -> Record:
    """Train, resume or reuse a run. Killed at any moment, it ends the same when it is run again.

    The record is written last and marks the run as finished. The checkpoint stays only if the run
    stopped at its cap, so that a higher cap can continue it.
    """
    prefix = f"{label}: " if label else ""
    model_path, checkpoint = folder / MODEL_NAME, folder / CHECKPOINT_NAME
    with _sole_writer(folder):
        if retrain:
            for name in (RECORD_NAME, MODEL_NAME, CHECKPOINT_NAME):
                (folder / name).unlink(missing_ok=True)
        record = finished_record(job, folder)
        if record and model_path.exists():
            log.info("%sreusing the finished run in %s", prefix, folder)
            warn_if_stale(record, label or str(folder), job.settings)
            return record
        if model_path.exists():
            with open_tensors(model_path, "model") as (header, _):
                job.check_key(header["about"]["key"], model_path)

        device = choose_device(device)
        chosen = choose_engine(engine, device)
        if device != "cpu" and engine is None and chosen.name == "stock":
            log.info("%sstock Chainer is slow on a GPU; see --engine fused in docs/gpu.md", prefix)
        with chainer.using_device(chainer_device(device)), chosen.threads(threads):
            trainer = Trainer(job, chosen, device)
            if checkpoint.exists():
                restore_checkpoint(trainer, checkpoint)
                log.info("%sresuming after epoch %d", prefix, len(trainer.history))
            (folder / RECORD_NAME).unlink(missing_ok=True)
            while not trainer.converged and len(trainer.history) < job.settings.epochs:
                _train_epoch(trainer, prefix, progress)
                save_checkpoint(trainer, checkpoint)
            record = _record(trainer, describe_environment(chosen.name, device))

        _saved_model(trainer, record).save(model_path, embed_vectors=embed_vectors)
        record.save(folder / RECORD_NAME)
        if record.converged:
            checkpoint.unlink()
        return record


@contextmanager
def _sole_writer(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout as error:
        raise Error(f"{folder}: another process is training here") from error
    with held:
        for name in (CHECKPOINT_NAME, MODEL_NAME, RECORD_NAME):
            remove_drafts(folder / name)
        yield


def _train_epoch(trainer: Trainer, prefix: str, progress: bool) -> None:
    title, console = f"{prefix}epoch {len(trainer.history) + 1}", Console(stderr=True)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn())
    hidden = not (progress and console.is_terminal)
    with Progress(
        *columns, TimeRemainingColumn(), console=console, transient=True, disable=hidden
    ) as bar:
        steps = count_steps(len(trainer.job.corpus.train), trainer.settings)
        task = bar.add_task(title, total=steps)
        epoch = trainer.train_epoch(lambda: bar.advance(task))
    scores = f"P {epoch.p:.1f}  R {epoch.r:.1f}  F {epoch.f:.1f}"
    log.info("%s  loss %.3f  dev %s  (%.0f s)", title, epoch.loss, scores, epoch.seconds)


def _record(trainer: Trainer, environment: dict[str, str]) -> Record:
    job = trainer.job
    set_weights(trainer.model, trainer.best)
    held_out = {name: split for name, split in job.splits.items() if name != "train"}
    return Record(
        key=job.key,
        data=f"{job.corpus.name}#{job.data_digest}",
        tokeniser=job.corpus.tokeniser,
        vectors=job.vectors.signature,
        seed=job.seed,
        settings=job.settings,
        history=tuple(trainer.history),
        best_epoch=trainer.best_epoch,
        converged=trainer.converged,
        environment=environment,
        statistics=describe_splits(job.splits),
        predictions={name: trainer.classifier.predict(split) for name, split in held_out.items()},
    )


def _saved_model(trainer: Trainer, record: Record) -> SavedModel:
    best = record.history[record.best_epoch - 1]
    about = {
        "key": record.key,
        "data": record.data,
        "sentences": {name: split["sentences"] for name, split in record.statistics.items()},
        "seed": record.seed,
        "best_epoch": record.best_epoch,
        "dev": {"p": best.p, "r": best.r, "f": best.f},
        "version": __version__,
    }
    vocabulary, vectors = trainer.classifier.vocabulary, trainer.job.vectors
    return SavedModel(record.settings, vocabulary, record.tokeniser, trainer.best, vectors, about)
