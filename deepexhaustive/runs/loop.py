"""Start or resume a training run. This is the one loop, for taggers and for pretraining."""

import logging
import shutil
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from deepexhaustive.devices import choose_device
from deepexhaustive.devices.backend import choose_engine, use_device
from deepexhaustive.errors import Error
from deepexhaustive.framework import chainer
from deepexhaustive.own_data.pretraining import Pretrainer, refuse_rare_words
from deepexhaustive.own_data.unlabelled import UnlabelledText
from deepexhaustive.runs.base_trainer import BaseTrainer
from deepexhaustive.runs.folder import RunFolder
from deepexhaustive.runs.headers import Origin
from deepexhaustive.runs.job import Job
from deepexhaustive.runs.probe import TrainingCode
from deepexhaustive.runs.record import Record
from deepexhaustive.runs.trainer import Trainer
from deepexhaustive.runtime.files import remove_drafts, replacing
from deepexhaustive.runtime.locks import sole_writer
from deepexhaustive.runtime.progress import Progress
from deepexhaustive.runtime.protection import check_replaceable
from deepexhaustive.runtime.tensors import open_tensors, save_tensors
from deepexhaustive.transformer.state_cache import StateCache

log = logging.getLogger(__name__)

SCRATCH_NAME = "encoded"


@dataclass(frozen=True)
class RunOptions:
    """How to run a job. None of this changes its result beyond rounding.

    Attributes:
        embed_vectors: Whether the model's file holds the word vectors, or only names them.
        scratch: A folder in which runs share encoded sentences. Otherwise each removes its own.
    """

    device: str = "auto"
    engine: str | None = None
    threads: int | None = None
    retrain: bool = False
    embed_vectors: bool = True
    scratch: Path | None = None
    label: str = ""
    show_progress: bool = True


def run(job: Job[Any], path: Path, options: RunOptions) -> Record | None:
    """Train, resume or reuse a run. Killed at any moment, it ends the same when it is run again.

    A run that `retrain` replaces stays whole until the new one is. Pretraining has no record.
    """
    progress = Progress(options.label, options.show_progress)
    code = TrainingCode(job, choose_engine(options.engine))
    with sole_writer(path, "training"):
        folder = RunFolder(path)
        replacement = folder.replacement
        is_replacing = _is_begun(replacement, job, code)
        if options.retrain and not is_replacing:
            _discard(replacement)
            is_replacing = any(file.exists() for file in folder.files)
        elif is_replacing and not options.retrain:  # an interrupted one goes on, if it is needed
            is_replacing = not (folder.record.exists() and _is_begun(folder, job, code))
        if is_replacing:
            for file in folder.files:
                check_replaceable(file, file)
            replacement.path.mkdir(0o700, exist_ok=True)  # the old files may be private
            record = _complete(job, folder.replacement, code, options, progress)
            _replace(folder, replacement)
            return record
        if differences := folder.differences(job, code):
            raise Error(
                f"{path} holds a run with other {', '.join(differences)}; "
                "choose another --out, or replace it with --retrain"
            )
        return _complete(job, folder, code, options, progress)


def _complete(
    job: Job[Any], folder: RunFolder, code: TrainingCode, options: RunOptions, progress: Progress
) -> Record | None:
    """Reuse the folder's finished run, or else train the job to its end and save it."""
    remove_drafts(*folder.files)
    pretraining = isinstance(job.data, UnlabelledText)
    record = folder.finished_record(job)
    if folder.model.exists() and (record or pretraining):
        if pretraining:
            refuse_rare_words(job, folder.model)
        progress.say(f"reusing the finished run in {folder.path}")
    else:
        for file in folder.files:
            check_replaceable(file, file)
        origin = Origin(job.key, job.facts, code.behaviour)
        device = choose_device(options.device, transformer=job.settings.has_transformer)
        scratch = options.scratch or folder.path / SCRATCH_NAME
        with (
            chainer.using_device(use_device(device)),
            job.encoder.threads(code.engine, options.threads),
        ):
            trainer = (
                Pretrainer(job, code.engine, device)
                if pretraining
                else Trainer(job, code.engine, device, scratch, progress)
            )
            _train(trainer, folder.checkpoint, origin, progress)
            model, record = trainer.results(origin)
        del trainer
        if record and code.is_edited:
            record = replace(record, environment=record.environment | {"code": "edited"})
        with _record_withdrawn(folder):
            model.save(folder.model, embed_vectors=options.embed_vectors)
            if record:
                record.save(folder.record)
    if record and len(record.history) > job.settings.epochs:
        log.warning(
            "%s was trained for %d epochs, beyond the cap of %d; --retrain trains it afresh",
            *(folder.path, len(record.history), job.settings.epochs),
        )
    if not record or record.converged:  # otherwise a higher cap can go on from it
        folder.checkpoint.unlink(missing_ok=True)
    StateCache.discard(folder.path / SCRATCH_NAME)
    return record


def _train(trainer: BaseTrainer, checkpoint: Path, origin: Origin, progress: Progress) -> None:
    if checkpoint.exists():
        with open_tensors(checkpoint, "checkpoint") as (header, arrays):
            trainer.restore(header, arrays)
        del arrays
        progress.say(f"resuming after {trainer.position}")
    written: Future[None] | None = None
    with ThreadPoolExecutor(1) as writer:  # a checkpoint is written while the next round trains
        while not trainer.finished:
            trainer.train_round(progress)
            if written:
                written.result()
            written = writer.submit(_save_checkpoint, checkpoint, origin, *trainer.state())
    if written:
        written.result()


def _save_checkpoint(path: Path, origin: Origin, header: dict[str, Any], arrays: Any) -> None:
    save_tensors(path, "checkpoint", msgspec.to_builtins(origin) | header, arrays)


def _is_begun(folder: RunFolder, job: Job[Any], code: TrainingCode) -> bool:
    try:
        return bool(folder.origins) and not folder.differences(job, code)
    except Error:  # a damaged file
        return False


def _replace(folder: RunFolder, replacement: RunFolder) -> None:
    """Copy the replacement's files over the folder's. Moving them would not survive a kill."""
    with _record_withdrawn(folder):
        for old, new in zip(folder.files, replacement.files, strict=True):
            remove_drafts(old)
            if new.exists():
                with replacing(old) as draft:
                    shutil.copyfile(new, draft)
            else:
                old.unlink(missing_ok=True)
    _discard(replacement)


@contextmanager
def _record_withdrawn(folder: RunFolder) -> Iterator[None]:
    """Remove the record while the block replaces the model, since a record means finished.

    The record that the block writes gets the file mode of the old one.
    """
    mode = folder.record.stat().st_mode if folder.record.exists() else None
    folder.record.unlink(missing_ok=True)
    yield
    if mode:
        with suppress(FileNotFoundError, PermissionError):
            folder.record.chmod(mode)


def _discard(folder: RunFolder) -> None:
    for file in reversed(folder.files):
        remove_drafts(file)
        file.unlink(missing_ok=True)
    StateCache.discard(folder.path / SCRATCH_NAME)
    with suppress(OSError):
        folder.path.rmdir()
