"""What to report beside a score: its signature, the training overlap and the model's size.

A fingerprint is a sorted array with one 32-bit hash for each distinct sentence. The text cannot
be read back from it, but someone who has a sentence can check whether it is there.
"""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file

from deepexhaustive import __version__
from deepexhaustive.recipes import ASSETS

# The fingerprints of the built-in corpora's training splits, each under its `about["data"]`.
BUNDLED_FINGERPRINTS = ASSETS / "training-sentences.safetensors"
# The percentage of a scored text that may repeat training sentences without a warning.
TOLERATED_OVERLAP = 10
# The links whose parameters are counted as one part. Any other link is a part of its own.
_PARTS = {"character_lstm": "characters", "hidden": "head", "output": "head", "widths": "head"}


@dataclass(frozen=True)
class Overlap:
    """The `percent` of a scored text that was trained on. `split` names that text, as "dev"."""

    split: str
    percent: float | None = None  # None if the training sentences are not known

    @property
    def warning(self) -> str | None:
        """A warning, if the overlap is large enough to inflate the scores."""
        if self.percent is None or self.percent <= TOLERATED_OVERLAP:
            return None
        return (
            f"{self.percent:.0f}% of the {self.split} text was in the model's training data, "
            "so these scores are higher than they would be on new text"
        )

    def as_dict(self) -> dict[str, Any]:
        return {"train_overlap": self.percent, "warning": self.warning}


def training_overlap(
    split: str, sentences: Iterable[Sequence[str]], known: np.ndarray | None
) -> Overlap:
    """How much of a split, given as each sentence's words, is in the fingerprint `known`."""
    return Overlap(split, None if known is None else 100 * share_seen(sentences, known))


def fingerprint(
    sentences: Iterable[Sequence[str]], inherited: np.ndarray | None = None
) -> np.ndarray:
    """(N,) uint32, from each sentence's words. A fine-tuned model inherits its parent's."""
    hashes = _hashes(map(_letters, sentences))
    return np.unique(hashes) if inherited is None else np.union1d(hashes, inherited)


def training_fingerprint(stored: np.ndarray | None, data: str) -> np.ndarray | None:
    """The fingerprint stored in a model, or else that of the built-in corpus named `data`."""
    if stored is not None:
        return stored
    return load_file(BUNDLED_FINGERPRINTS).get(data)


def share_seen(sentences: Iterable[Sequence[str]], known: np.ndarray) -> float:
    """The share of the text, from 0 to 1, that lies in sentences of the fingerprint `known`.

    Sentences are weighted by length, since short ones such as "Results" recur in any corpus.
    """
    texts = list(map(_letters, sentences))
    lengths = np.array([len(text) for text in texts], dtype=np.int64)
    return float(lengths[np.isin(_hashes(texts), known)].sum() / max(lengths.sum(), 1))


def _letters(words: Sequence[str]) -> str:
    """Only letters and digits, so that tokenisation, punctuation and case make no difference."""
    return "".join(filter(str.isalnum, "".join(words))).casefold()


def _hashes(texts: Iterable[str]) -> np.ndarray:
    digests = (hashlib.blake2s(text.encode(), digest_size=4).digest() for text in texts)
    return np.frombuffer(b"".join(digests), dtype="<u4")


class Signature:
    """One line with all that a score depends on, as in sacreBLEU.

    It lists the named parts and then the package's version: `data:GENIA#1f|seeds:1,2|version:1.0`.
    A part is a value, or several values, of which each distinct one is listed once. A part that
    is None is left out.
    """

    def __init__(self, **parts: object) -> None:
        self.parts = {name: _written(value) for name, value in parts.items() if value is not None}

    def __str__(self) -> str:
        parts = self.parts | {"version": __version__}
        return "|".join(f"{name}:{value}" for name, value in parts.items())


def _written(value: object) -> str:
    if isinstance(value, str) or not isinstance(value, Iterable):
        return str(value)
    return ",".join(dict.fromkeys(map(str, value))) or "none"


def count_parameters(shapes: Mapping[str, Sequence[int]]) -> dict[str, int]:
    """The "total" of trained parameters and each part's share, from the weights' names and shapes.

    Frozen word vectors and a frozen transformer are not among a model's weights.
    """
    parts: Counter[str] = Counter()
    for name, shape in shapes.items():
        link = name.partition("/")[0]
        parts[_PARTS.get(link, link)] += math.prod(shape)
    return {"total": parts.total(), **dict(parts.most_common())}


def stored_shapes(model_file: Path) -> dict[str, list[int]]:
    """The shape of each weight in a model's file. The weights themselves are not read."""
    with safe_open(model_file, "numpy") as file:
        names = [name for name in file.keys() if name.startswith("weights/")]  # noqa: SIM118
        return {name.removeprefix("weights/"): file.get_slice(name).get_shape() for name in names}
