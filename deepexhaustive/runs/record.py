"""A run's record: everything about it but the weights and the text, as compressed JSON."""

import json
import lzma
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import msgspec

from deepexhaustive.corpora import is_flat
from deepexhaustive.errors import Error
from deepexhaustive.predict import Predictions
from deepexhaustive.runs.headers import Origin
from deepexhaustive.runtime.files import replacing
from deepexhaustive.runtime.tensors import DAMAGE
from deepexhaustive.settings import Overlaps, Settings, stored_settings

RECORD_NAME = "record.json.xz"
FORMAT_VERSION = 2


class _Statistics(msgspec.Struct):
    """What the tables need of a split's counts."""

    documents: int
    sentences: int
    mentions: int
    depth: int
    types: dict[str, int]
    levels: dict[str, int]
    lengths: list[int]


@dataclass(frozen=True)
class Epoch:
    """The mean training loss of a sentence, the dev scores, and the time that both took."""

    loss: float
    p: float
    r: float
    f: float
    seconds: float


@dataclass(frozen=True)
class Record:
    """`statistics` and `predictions` are by split. `data` and `vectors` read "name#digest".

    So do `init` and `transformer`, if the run has one. Format 1 has no `origin`.
    """

    key: str
    data: str
    tokeniser: str
    vectors: str
    seed: int
    settings: Settings
    history: tuple[Epoch, ...]
    best_epoch: int
    converged: bool
    environment: dict[str, str]
    statistics: dict[str, dict[str, Any]]
    predictions: dict[str, Predictions]
    init: str = ""
    transformer: str = ""
    origin: Origin | None = None

    def __post_init__(self) -> None:
        msgspec.convert(self.statistics, dict[str, _Statistics])
        if not 1 <= self.best_epoch <= len(self.history):
            raise ValueError("best_epoch is not one of its epochs")

    @property
    def overlaps(self) -> Overlaps:
        """Which overlapping predictions are scored: none on a flat corpus."""
        return "none" if is_flat(self.data) else self.settings.overlaps

    def save(self, path: Path) -> None:
        predictions = {split: p.as_json() for split, p in self.predictions.items()}
        saved = {"format_version": FORMAT_VERSION, **vars(self), "predictions": predictions}
        with replacing(path) as draft:
            text = json.dumps(msgspec.to_builtins(saved), separators=(",", ":"))
            draft.write_bytes(lzma.compress(text.encode()))

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            saved = json.loads(lzma.decompress(path.read_bytes()))
            if saved["format_version"] > FORMAT_VERSION:
                raise Error(f"{path}: written by a newer deepexhaustive; upgrade to read it")
            saved["settings"] = stored_settings(saved["settings"])
            plain = msgspec.convert(saved | {"predictions": {}}, cls)
            predictions = {k: Predictions.from_json(p) for k, p in saved["predictions"].items()}
            return replace(plain, predictions=predictions)
        except (lzma.LZMAError, *DAMAGE) as error:
            raise Error(f"{path}: not a run record, or a damaged one ({error})") from error
