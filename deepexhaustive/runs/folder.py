"""The folder of a run: its three files, and whether they belong to a job."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from deepexhaustive.runs.headers import CHECKPOINT_NAME, MODEL_NAME, ModelHeader, Origin
from deepexhaustive.runs.job import Job
from deepexhaustive.runs.probe import TrainingCode
from deepexhaustive.runs.record import RECORD_NAME, Record
from deepexhaustive.runtime.tensors import open_header

_DIGESTS = ("data", "vectors", "transformer", "start")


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

    def differences(self, job: Job[Any], code: TrainingCode) -> list[str]:
        """What differs between the stored run and the job. An empty folder suits any job."""
        found = {
            name: name if name in _DIGESTS else f"{name} ({had}, not {job.facts[name]})"
            for origin in self.origins
            for name, had in origin.facts.items()
            if job.facts.get(name, had) != had
        }
        if found or not self.origins:
            return list(found.values())
        if any(origin.key != job.key for origin in self.origins):
            return ["data, vectors, settings, types, language or seed"]
        if (epochs := self._epochs_of_lone_model()) > job.settings.epochs:
            return [f"epochs ({epochs}, not {job.settings.epochs})"]
        return [] if code.made(self.origins[0]) else ["model or training code, or starting weights"]

    def finished_record(self, job: Job[Any]) -> Record | None:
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
            facts = asdict(record.settings) | {
                "head": record.settings.head_name,
                "seed": record.seed,
            }
            facts |= {
                name: getattr(record, name).rpartition("#")[2] for name in ("data", "vectors")
            }
            code = record.environment.get("model_code", "")
            yield record.origin or Origin(record.key, facts, model_code=code)
        if self.model.exists():
            with open_header(self.model, "model") as stored:
                model = msgspec.convert(stored, ModelHeader)
            yield model.origin or Origin(model.about.key)
