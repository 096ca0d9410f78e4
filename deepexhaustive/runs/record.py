"""A run's record: everything about it but the weights and the text, as compressed JSON."""

import json
import lzma
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np

from deepexhaustive.corpora import is_flat
from deepexhaustive.decoding import DECIMALS, Predictions
from deepexhaustive.errors import Error
from deepexhaustive.metrics import Epoch, Span
from deepexhaustive.model.labels import Labels
from deepexhaustive.runs.headers import Origin
from deepexhaustive.runtime.files import replacing
from deepexhaustive.runtime.tensors import DAMAGE
from deepexhaustive.settings import Overlaps, Settings, stored_settings

RECORD_NAME = "record.json.xz"
FORMAT_VERSION = 3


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
        predictions = {split: predictions_as_json(p) for split, p in self.predictions.items()}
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
            predictions = {k: predictions_from_json(p) for k, p in saved["predictions"].items()}
            return replace(plain, predictions=predictions)
        except (lzma.LZMAError, *DAMAGE) as error:
            raise Error(f"{path}: not a run record, or a damaged one ({error})") from error


class _Stored(msgspec.Struct):
    types: tuple[str, ...]
    lengths: tuple[int, ...]
    documents: tuple[int, ...]
    gold: list[list[Any]]
    regions: tuple[list[int], list[int], list[int]]
    probabilities: list[list[int]]
    combinations: tuple[tuple[str, ...], ...] = ()


def predictions_as_json(predictions: Predictions) -> dict[str, Any]:
    """Columns rather than rows, and whole numbers, because they compress better."""
    return {
        "types": predictions.labels.types,
        "combinations": predictions.labels.combinations,
        "lengths": predictions.lengths,
        "documents": predictions.documents,
        "gold": list(zip(*predictions.gold, strict=True)),
        "regions": predictions.regions.T.tolist(),
        "probabilities": np.rint(predictions.probabilities.T * 10**DECIMALS).astype(int).tolist(),
    }


def predictions_from_json(saved: dict[str, Any]) -> Predictions:
    stored = msgspec.convert(saved, _Stored)
    read = Predictions(
        Labels(stored.types, stored.combinations),
        stored.lengths,
        stored.documents,
        msgspec.convert(list(zip(*stored.gold, strict=True)), tuple[Span, ...]),
        np.array(stored.regions, dtype=np.int64).T,
        np.array(stored.probabilities, dtype=np.float64).T / 10**DECIMALS,
    )
    shape = (len(read.regions), len(read.labels))
    if len(read.lengths) != len(read.documents) or read.probabilities.shape != shape:
        raise ValueError("its predictions have the wrong sizes")
    return read
