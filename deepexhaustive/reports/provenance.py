"""Where a score comes from: its signature, and how much of the scored text was trained on.

A fingerprint is a sorted array with one 32-bit hash for each distinct sentence. The text cannot
be read back from it, but someone who has a sentence can check whether it is there.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from deepexhaustive import __version__
from deepexhaustive.recipes import ASSETS

# The fingerprints of the built-in corpora's training splits, each under its `about["data"]`.
BUNDLED_FINGERPRINTS = ASSETS / "training-sentences.safetensors"
# The percentage of a scored text that may repeat training sentences without a warning.
TOLERATED_OVERLAP = 10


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
    """The fingerprint that a model holds, or else that of the built-in corpus that it names."""
    if stored is not None:
        return stored
    return load_file(BUNDLED_FINGERPRINTS).get(data)


def share_seen(sentences: Iterable[Sequence[str]], known: np.ndarray) -> float:
    """The share of the text, from 0 to 1, that lies in sentences of the fingerprint `known`.

    Sentences weigh by their length, since short ones such as "Results" recur in any corpus.
    """
    texts = list(map(_letters, sentences))
    lengths = np.array([len(text) for text in texts], dtype=np.int64)
    return float(lengths[np.isin(_hashes(texts), known)].sum() / max(lengths.sum(), 1))


def _letters(words: Sequence[str]) -> str:
    """Letters and digits only, so that other tokens, quotation marks or case still match."""
    return "".join(filter(str.isalnum, "".join(words))).casefold()


def _hashes(texts: Iterable[str]) -> np.ndarray:
    digests = (hashlib.blake2s(text.encode(), digest_size=4).digest() for text in texts)
    return np.frombuffer(b"".join(digests), dtype="<u4")


class Signature:
    """Named parts in order, and then the package's version: `data:GENIA#1f|seeds:1,2|version:1.0`.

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
