"""What to train, the key that names it, and what a folder already holds of it."""

import hashlib
import json
import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.errors import Error
from deepexhaustive.model.file import CHECKPOINT_NAME, SavedModel
from deepexhaustive.runtime.tensors import open_tensors
from deepexhaustive.settings import Settings
from deepexhaustive.text.examples import Example
from deepexhaustive.text.languages import DEFAULT_LANGUAGE
from deepexhaustive.training.model_code import model_code_digest
from deepexhaustive.training.record import Record
from deepexhaustive.vectors.table import Vectors

log = logging.getLogger(__name__)

RECORD_NAME = "record.json.xz"


@dataclass(frozen=True)
class Job:
    """One training. It starts from the weights of `init`, if there is one."""

    corpus: Corpus
    settings: Settings
    seed: int
    vectors: Vectors
    init: SavedModel | None = None
    language: str = DEFAULT_LANGUAGE

    @property
    def splits(self) -> dict[str, list[Example]]:
        splits = {"train": self.corpus.train, "dev": self.corpus.dev, "test": self.corpus.test}
        return {name: examples for name, examples in splits.items() if examples}

    @property
    def data_digest(self) -> str:
        return self.corpus.digest

    @cached_property
    def key(self) -> str:
        """Equal for jobs that train alike, up to the cap on epochs, in any version."""
        settings = self.settings.differences()
        settings.pop("epochs", None)
        parts = [self.data_digest, self.vectors.digest, self.seed, settings]
        if self.init:
            parts.append([self.init.about["key"], self.init.about["best_epoch"]])
        if self.language != DEFAULT_LANGUAGE:
            parts.append(self.language)
        return short_digest(parts)

    def check_key(self, key: str, path: Path) -> None:
        """Refuse to go on from, or to overwrite, a file of another job."""
        if key != self.key:
            raise Error(
                f"{path} comes from other data, vectors, settings or another seed; "
                "choose another --out, or replace it with --retrain"
            )


def stored_key(folder: Path) -> str | None:
    """The key of the finished or unfinished run in a folder, if there is one."""
    if (folder / CHECKPOINT_NAME).exists():
        with open_tensors(folder / CHECKPOINT_NAME, "checkpoint") as (header, _):
            return str(header["key"])
    return Record.load(folder / RECORD_NAME).key if (folder / RECORD_NAME).exists() else None


def finished_record(job: Job, folder: Path) -> Record | None:
    """The job's record, if the folder has it and no epochs are left to train."""
    path = folder / RECORD_NAME
    if not path.exists():
        return None
    record = Record.load(path)
    job.check_key(record.key, path)
    return record if record.converged or len(record.history) >= job.settings.epochs else None


def warn_if_stale(record: Record, label: str, settings: Settings | None = None) -> None:
    """Say so if a run that is reused is not what today's code, or the cap in `settings`, gives."""
    # Under one key, settings differ only in their cap, unless a default was edited in the code.
    edited = settings and record.settings.differences(settings).keys() - {"epochs", "head"}
    if edited or record.environment.get("model_code") != model_code_digest():
        cause = "by other model code than this"
    elif settings and len(record.history) > settings.epochs:
        cause = f"for {len(record.history)} epochs, beyond the cap of {settings.epochs}"
    else:
        return
    log.warning("%s was trained %s; --retrain trains it afresh", label, cause)


def short_digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]
