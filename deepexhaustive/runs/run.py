"""Train a job in its folder: start, resume, reuse or replace the run that is there."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

import msgspec

from deepexhaustive.devices import choose_device
from deepexhaustive.devices.backend import choose_engine, use_device
from deepexhaustive.errors import Error
from deepexhaustive.fit import fit
from deepexhaustive.framework import chainer
from deepexhaustive.progress import Progress
from deepexhaustive.runs import checkpoint, earlier_formats
from deepexhaustive.runs.headers import CHECKPOINT_NAME, MODEL_NAME, ModelHeader, Origin
from deepexhaustive.runs.job import Job
from deepexhaustive.runs.probe import Probe
from deepexhaustive.runs.record import RECORD_NAME, Record
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.runtime.files import check_replaceable, remove_drafts, replacing
from deepexhaustive.runtime.locks import sole_writer
from deepexhaustive.runtime.tensors import open_header
from deepexhaustive.settings import Settings
from deepexhaustive.transformer.state_cache import StateCache

log = logging.getLogger(__name__)

SCRATCH_NAME = "encoded"
# Facts that are digests. A message names them, but does not show their values.
_DIGESTS = {"data": "data", "vectors": "vectors", "transformer": "transformer"}
_DIGESTS["start"] = "initial weights (the initial model has changed since the run began)"


@dataclass(frozen=True)
class RunOptions:
    """How to run a job. None of this changes its result beyond rounding.

    Attributes:
        embed_vectors: Whether the model's file contains the word vectors, or only names them.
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


@dataclass(frozen=True)
class RunFolder:
    """A run's checkpoint, model and record. What is read from them is cached."""

    path: Path

    @property
    def checkpoint(self) -> Path:
        return self.path / CHECKPOINT_NAME

    @property
    def model(self) -> Path:
        return self.path / MODEL_NAME

    @property
    def record(self) -> Path:
        return self.path / RECORD_NAME

    @property
    def files(self) -> tuple[Path, Path, Path]:
        """In the order in which a run writes them."""
        return self.checkpoint, self.model, self.record

    @property
    def replacement(self) -> "RunFolder":
        """The subfolder in which `--retrain` trains, until its run can replace this one."""
        return RunFolder(self.path / "retraining")

    @cached_property
    def stored_record(self) -> Record | None:
        return Record.load(self.record) if self.record.exists() else None

    @cached_property
    def origins(self) -> list[Origin]:
        """The provenance in each of its files. The first identifies the training code best."""
        return list(self._read_origins())

    def differences(self, job: Job, probe: Probe) -> list[str]:
        """What differs between the stored run and the job. An empty folder suits any job."""
        if job.settings.rehearsal and any(map(earlier_formats.could_forget, self.origins)):
            return ["rules of fine-tuning (those of the release that began it could lose a type)"]
        defaults = asdict(Settings())  # a setting that is newer than the run had its default
        found = {
            name: _DIGESTS.get(name) or f"{name} ({had}, not {job.facts[name]})"
            for origin in self.origins
            if origin.facts
            for name, had in (defaults | origin.facts).items()
            if job.facts.get(name, had) != had
        }
        if found or not self.origins:
            return list(found.values())
        if any(origin.key != job.key for origin in self.origins):
            return ["data, vectors, settings, types, language or seed"]
        if (epochs := self._epochs_of_lone_model()) > job.settings.epochs:
            return [f"epochs ({epochs}, not {job.settings.epochs})"]
        return [] if probe.matches(self.origins[0]) else ["model or training code"]

    def finished_record(self, job: Job) -> Record | None:
        """Its record, if no epochs are left to train under the job's cap."""
        record = self.stored_record
        finished = record and (record.converged or len(record.history) >= job.settings.epochs)
        return record if finished else None

    def _epochs_of_lone_model(self) -> int:
        """Without its checkpoint and record, a model is trained afresh and replaced."""
        if self.checkpoint.exists() or self.record.exists():
            return 0
        with open_header(self.model, "model") as stored:
            return len(msgspec.convert(stored, ModelHeader).about.curves)

    def _read_origins(self) -> Iterator[Origin]:
        if self.checkpoint.exists():
            with open_header(self.checkpoint, "checkpoint") as header:
                origin = msgspec.convert(header, Origin)
            yield origin
        if record := self.stored_record:
            yield record.origin or earlier_formats.origin_of_format_1(record)
        if self.model.exists():
            with open_header(self.model, "model") as stored:
                model = msgspec.convert(stored, ModelHeader)
            yield model.origin or Origin(model.about.key)


def run(job: Job, path: Path, options: RunOptions) -> Record | None:
    """Train, resume or reuse a run. If it is killed, running it again gives the same result.

    A run that `retrain` replaces stays whole until the new one is. Pretraining has no record.
    """
    probe = Probe(job, choose_engine(options.engine))
    with sole_writer(path, "training"):
        folder = RunFolder(path)
        replacement = folder.replacement
        is_replacing = _has_run_of(replacement, job, probe)
        if options.retrain and not is_replacing:
            _discard(replacement)
            is_replacing = any(file.exists() for file in folder.files)
        elif is_replacing and not options.retrain:  # an interrupted one goes on, if it is needed
            is_replacing = not (folder.record.exists() and _has_run_of(folder, job, probe))
        if is_replacing:
            for file in folder.files:
                check_replaceable(file, file)
            replacement.path.mkdir(0o700, exist_ok=True)  # the old files may be private
            record = _complete(job, folder.replacement, probe, options)
            _replace(folder, replacement)
            return record
        if differences := folder.differences(job, probe):
            raise Error(
                f"{path} contains a run with other {', '.join(differences)}; "
                "choose another --out, or replace it with --retrain"
            )
        return _complete(job, folder, probe, options)


def _complete(job: Job, folder: RunFolder, probe: Probe, options: RunOptions) -> Record | None:
    """Reuse the folder's finished run, or else train the job to its end."""
    progress = Progress(options.label, options.show_progress)
    remove_drafts(*folder.files)
    record = folder.finished_record(job)
    if folder.model.exists() and (record or not job.has_record):
        job.check_finished(folder.model)
        progress.say(f"reusing the finished run in {folder.path}")
    else:
        for file in folder.files:
            check_replaceable(file, file)
        model, record = _train(job, folder, probe, options, progress)
        if record and probe.is_edited:
            record = replace(record, environment=record.environment | {"code": "edited"})
        with _record_withdrawn(folder):
            model.save(folder.model, embed_vectors=options.embed_vectors)
            if record:
                record.save(folder.record)
    if record and len(record.history) > job.epochs:
        log.warning(
            "%s was trained for %d epochs, beyond the cap of %d; --retrain trains it afresh",
            *(folder.path, len(record.history), job.epochs),
        )
    if not record or record.converged:  # otherwise a higher cap can continue from it
        folder.checkpoint.unlink(missing_ok=True)
    StateCache.discard(folder.path / SCRATCH_NAME)
    return record


def _train(
    job: Job, folder: RunFolder, probe: Probe, options: RunOptions, progress: Progress
) -> tuple[SavedModel, Record | None]:
    origin = Origin(job.key, job.facts, probe.figures)
    device = choose_device(options.device, transformer=job.settings.has_transformer)
    scratch = options.scratch or folder.path / SCRATCH_NAME
    with chainer.using_device(use_device(device)), probe.engine.threads(options.threads):
        trainer = job.trainer(probe.engine, device, scratch, progress)
        if folder.checkpoint.exists():
            checkpoint.restore(trainer, folder.checkpoint)
            progress.say(f"resuming after {trainer.title(len(trainer.history))}")
        with checkpoint.saving(trainer, folder.checkpoint, origin) as save:
            fit(trainer, job.epochs, progress, after_epoch=save)
        return job.finish(trainer, origin, device)


def _has_run_of(folder: RunFolder, job: Job, probe: Probe) -> bool:
    try:
        return bool(folder.origins) and not folder.differences(job, probe)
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
