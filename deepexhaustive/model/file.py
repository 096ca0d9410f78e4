"""A trained model as plain data, and its safetensors file. Nothing here needs Chainer."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from deepexhaustive.errors import Error
from deepexhaustive.model.vocabulary import Vocabulary
from deepexhaustive.runtime.tensors import (
    FORMAT_VERSIONS,
    Arrays,
    open_tensors,
    pack_words,
    quantise,
    save_tensors,
    under_prefix,
    unpack_words,
    with_prefix,
)
from deepexhaustive.settings import ASSETS, Settings
from deepexhaustive.text.tokens import TOKENISERS
from deepexhaustive.vectors.reading import open_vectors
from deepexhaustive.vectors.table import Vectors

MODEL_NAME = "model.safetensors"
BUNDLED_MODEL = ASSETS / "genia.safetensors"


def locate_model(path: str | os.PathLike[str] | None) -> Path:
    """The file that a user means: a model, the folder of one, or by default the bundled one."""
    path = BUNDLED_MODEL if path is None else Path(path)
    return path / MODEL_NAME if path.is_dir() else path


@dataclass(frozen=True, eq=False)
class SavedModel:
    """`weights` has a row for each trained word; `vectors` serves the other words.

    `about` says where the model came from: its run's key, data, seed, best epoch and dev scores.
    """

    settings: Settings
    vocabulary: Vocabulary
    tokeniser: str
    weights: Arrays
    vectors: Vectors
    about: dict[str, Any]
    format_version: int = FORMAT_VERSIONS["model"]

    def save(self, path: Path, *, embed_vectors: bool, compact: bool = False) -> None:
        """Without `embed_vectors`, only their source is named. `compact` rounds the weights."""
        header = {
            "settings": asdict(self.settings),
            "types": self.vocabulary.types,
            "characters": self.vocabulary.characters,
            "tokeniser": self.tokeniser,
            "vectors": self.vectors.signature,
            "vectors_source": None if embed_vectors else self.vectors.source,
            "about": self.about,
        }
        arrays = {"words": pack_words(self.vocabulary.words)}
        if compact:
            arrays |= {f"weights/{name}": w.astype(np.float16) for name, w in self.weights.items()}
            arrays["weights/words/W"], arrays["word_scales"] = quantise(self.weights["words/W"])
        else:
            arrays |= with_prefix("weights/", self.weights)
        if embed_vectors:
            arrays |= with_prefix("vectors/", self.vectors.as_arrays())
        save_tensors(path, "model", header, arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with open_tensors(path, "model") as (header, arrays):
            weights = {
                name: w.astype(np.float32, copy=False)
                for name, w in under_prefix("weights/", arrays).items()
            }
            if "word_scales" in arrays:
                weights["words/W"] *= arrays["word_scales"][:, None]
            if header["tokeniser"] not in TOKENISERS:
                raise ValueError(f"unknown tokeniser {header['tokeniser']!r}")
            words = tuple(unpack_words(arrays["words"]))
            return cls(
                Settings(**header["settings"]),
                Vocabulary(words, header["characters"], tuple(header["types"])),
                header["tokeniser"],
                weights,
                _vectors(path, header["vectors"], header["vectors_source"], arrays),
                dict(header["about"]),
                header["format_version"],
            )


def _vectors(path: Path, signature: str, source: str | None, arrays: Arrays) -> Vectors:
    if source is None:
        return Vectors.from_arrays(under_prefix("vectors/", arrays), signature, "")
    vectors = open_vectors(source)
    if vectors.signature != signature:
        raise Error(f"{path}: was trained with the vectors {signature}, but {source} has changed")
    return vectors
