"""A run's record: its settings, curves and predictions as compressed JSON, without any text."""

import json
import lzma
from dataclasses import dataclass, field, replace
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
# These values suit text that is mostly digits.
_XZ_FILTERS = [{"id": lzma.FILTER_LZMA2, "preset": 6, "lc": 4, "pb": 0, "nice_len": 273}]
_CERTAIN = 10**DECIMALS  # probabilities are stored as whole numbers out of this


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
    """`statistics` and `predictions` are by split.

    `data` and `vectors` have the form "name#digest", as do `init` and `transformer` if the run has
    them. `parameters` has the "total" of trained parameters and the count in each part. Records of
    earlier formats lack it, and those of format 1 also lack `origin`.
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
    parameters: dict[str, int] = field(default_factory=dict)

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
            draft.write_bytes(lzma.compress(text.encode(), filters=_XZ_FILTERS))

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            saved = json.loads(lzma.decompress(path.read_bytes()))
            if msgspec.convert(saved["format_version"], int) > FORMAT_VERSION:
                raise Error(f"{path}: written by a newer deepexhaustive; upgrade to read it")
            saved["settings"] = stored_settings(saved["settings"])
            plain = msgspec.convert(saved | {"predictions": {}}, cls)
            predictions = {k: predictions_from_json(p) for k, p in saved["predictions"].items()}
            return replace(plain, predictions=predictions)
        except (lzma.LZMAError, *DAMAGE) as error:
            raise Error(f"{path}: not a run record, or a damaged one ({error})") from error


class _Split(msgspec.Struct, kw_only=True):
    """What every format stores of a split. Columns and small integers compress best."""

    types: tuple[str, ...]
    combinations: tuple[tuple[str, ...], ...] = ()
    lengths: tuple[int, ...]
    documents: tuple[int, ...]


class _Stored(_Split):
    """A split's predictions as they are stored.

    Attributes:
        gold_spans, region_spans: Two columns; see `_as_steps`.
        type_probabilities: A column for each label except "no entity".
        excess: By how much each region's rounded probabilities add up to more than 1. The
            probability of "no entity" follows from it exactly.
    """

    gold_spans: tuple[list[int], list[int]]
    gold_types: list[str]
    region_spans: tuple[list[int], list[int]]
    type_probabilities: list[list[int]]
    excess: list[int]


class _StoredInFormat2(_Split):
    """Formats 1 and 2 have columns of sentence, start and end, and a column for every label."""

    gold: list[list[Any]]
    regions: tuple[list[int], list[int], list[int]]
    probabilities: list[list[int]]


def predictions_as_json(predictions: Predictions) -> dict[str, Any]:
    lengths, labels = predictions.lengths, predictions.labels
    probabilities = np.rint(predictions.probabilities.T * _CERTAIN).astype(int)
    gold = np.array([span[:3] for span in predictions.gold], np.int64).reshape(-1, 3)
    stored = _Stored(
        types=labels.types,
        combinations=labels.combinations,
        lengths=lengths,
        documents=predictions.documents,
        gold_spans=_as_steps(gold, lengths),
        gold_types=[span.type for span in predictions.gold],
        region_spans=_as_steps(predictions.regions, lengths),
        type_probabilities=probabilities[1:].tolist(),
        excess=(probabilities.sum(axis=0) - _CERTAIN).tolist(),
    )
    return msgspec.structs.asdict(stored)


def predictions_from_json(saved: dict[str, Any]) -> Predictions:
    stored: _Stored | _StoredInFormat2
    if "regions" in saved:
        stored = msgspec.convert(saved, _StoredInFormat2)
        gold = msgspec.convert(list(zip(*stored.gold, strict=True)), tuple[Span, ...])
        regions, probabilities = np.array(stored.regions, np.int64).T, stored.probabilities
    else:
        stored = msgspec.convert(saved, _Stored)
        spans = _from_steps(stored.gold_spans, stored.lengths).T.tolist()
        gold = tuple(map(Span._make, zip(*spans, stored.gold_types, strict=True)))
        regions = _from_steps(stored.region_spans, stored.lengths)
        no_entity = np.add(stored.excess, _CERTAIN) - np.sum(stored.type_probabilities, axis=0)
        probabilities = [no_entity, *stored.type_probabilities]
    read = Predictions(
        Labels(stored.types, stored.combinations),
        stored.lengths,
        stored.documents,
        gold,
        regions,
        np.array(probabilities, dtype=np.float64).T / _CERTAIN,
    )
    shape = (len(read.regions), len(read.labels))
    if len(read.lengths) != len(read.documents) or read.probabilities.shape != shape:
        raise ValueError("its predictions have the wrong sizes")
    return read


def _as_steps(spans: np.ndarray, lengths: tuple[int, ...]) -> tuple[list[int], list[int]]:
    """From (N, 3) rows of sentence, start and end, each span's step and its number of tokens.

    The step is the number of tokens from the previous span's start to its own, across sentences.
    """
    sentence, start, end = spans.T
    position = np.cumsum([0, *lengths])[sentence] + start
    return np.diff(position, prepend=0).tolist(), (end - start).tolist()


def _from_steps(columns: tuple[list[int], list[int]], lengths: tuple[int, ...]) -> np.ndarray:
    """The inverse of `_as_steps`."""
    steps, sizes = np.array(columns, np.int64)
    offsets, position = np.cumsum([0, *lengths]), np.cumsum(steps)
    if ((position < 0) | (position >= offsets[-1])).any():
        raise ValueError("a span lies outside its sentences")
    sentence = offsets.searchsorted(position, side="right") - 1
    start = position - offsets[sentence]
    return np.column_stack([sentence, start, start + sizes])
