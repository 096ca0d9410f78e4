"""A run's record: everything about it but the weights and the text, as compressed JSON."""

import json
import lzma
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from deepexhaustive.corpora import is_flat
from deepexhaustive.errors import Error
from deepexhaustive.inference.decoding import Overlaps
from deepexhaustive.inference.predictions import Predictions
from deepexhaustive.model.file import checked, stored_settings
from deepexhaustive.runtime.files import replacing
from deepexhaustive.settings import Settings

FORMAT_VERSION = 1
_STATISTICS = {
    **dict.fromkeys(("documents", "sentences", "mentions", "depth"), int),
    "types": dict,
    "levels": dict,
    "lengths": list,
}


@dataclass(frozen=True)
class Epoch:
    """The mean training loss of a sentence, the dev scores, and the time that both took."""

    loss: float
    p: float
    r: float
    f: float
    seconds: float

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            checked(value, int | float, name)


@dataclass(frozen=True)
class Record:
    """`statistics` and `predictions` are by split. `data` and `vectors` read "name#digest".

    So does `init`, if the run started from an encoder or another model.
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

    def __post_init__(self) -> None:
        for name in ("key", "data", "tokeniser", "vectors", "init"):
            checked(getattr(self, name), str, name)
        for name, kind in (("seed", int), ("best_epoch", int), ("converged", bool)):
            checked(getattr(self, name), kind, name)
        checked(self.environment, dict, "environment")
        for split in checked(self.statistics, dict, "statistics").values():
            for name, expected in _STATISTICS.items():
                checked(split[name], expected, name)
            for number in (*split["lengths"], *split["types"].values(), *split["levels"].values()):
                checked(number, int, "a count of mentions")
        if not 1 <= self.best_epoch <= len(self.history):
            raise ValueError("best_epoch is not one of its epochs")

    @property
    def overlaps(self) -> Overlaps:
        """Which overlapping predictions are scored: none on a flat corpus."""
        return "none" if is_flat(self.data) else self.settings.overlaps

    def save(self, path: Path) -> None:
        saved = {"format_version": FORMAT_VERSION, **vars(self)}
        if not self.init:
            del saved["init"]
        saved["settings"] = asdict(self.settings)
        saved["history"] = [asdict(epoch) for epoch in self.history]
        saved["predictions"] = {split: p.as_json() for split, p in self.predictions.items()}
        with replacing(path) as draft:
            draft.write_bytes(lzma.compress(json.dumps(saved, separators=(",", ":")).encode()))

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            saved = json.loads(lzma.decompress(path.read_bytes()))
            if saved.pop("format_version") > FORMAT_VERSION:
                raise Error(f"{path}: written by a newer deepexhaustive; upgrade to read it")
            saved["settings"] = stored_settings(saved["settings"])
            saved["history"] = tuple(Epoch(**epoch) for epoch in saved["history"])
            saved["predictions"] = {
                split: Predictions.from_json(p) for split, p in saved["predictions"].items()
            }
            return cls(**saved)
        except (lzma.LZMAError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise Error(f"{path}: not a run record, or a damaged one ({error})") from error
