"""A trained model as plain data, and its safetensors file. Nothing here needs Chainer."""

import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from deepexhaustive.errors import Error
from deepexhaustive.model.vocabulary import Vocabulary
from deepexhaustive.runtime.folders import expand_home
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
from deepexhaustive.text.languages import DEFAULT_LANGUAGE
from deepexhaustive.text.tokens import TOKENISERS
from deepexhaustive.vectors.reading import open_vectors
from deepexhaustive.vectors.table import Vectors

MODEL_NAME = "model.safetensors"
CHECKPOINT_NAME = "checkpoint.safetensors"
BUNDLED_MODEL = ASSETS / "genia.safetensors"
BUNDLED_ENCODER = ASSETS / "medline-encoder.safetensors"
_ENCODER_SIZES = ("characters", "character_size", "character_units", "lstm_units")
_ABOUT = {"key": str, "data": str, "seed": int, "best_epoch": int, "dev": dict, "curves": list}


def locate_model(path: str | os.PathLike[str] | None) -> Path:
    """The file that a user means: a model, the folder of one, or by default the bundled one."""
    path = BUNDLED_MODEL if path is None else expand_home(path)
    if not path.is_dir():
        return path
    if (path / CHECKPOINT_NAME).exists() and not (path / MODEL_NAME).exists():
        raise Error(f"{path}: its training is unfinished; run the same command again to resume it")
    return path / MODEL_NAME


def checked(value: Any, kind: Any, name: str) -> Any:
    """A value from a file's header. Raises `TypeError` unless it is of that kind."""
    if not isinstance(value, kind):
        raise TypeError(f"{name} has the wrong type")
    return value


def stored_settings(values: dict[str, Any]) -> Settings:
    """The settings in a file's header. Raises `ValueError` if one is unknown or out of range."""
    try:
        return Settings().changed(values)
    except Error as error:
        raise ValueError(error) from error


@dataclass(frozen=True, eq=False)
class SavedModel:
    """`weights` has a row for each trained word; `vectors` serves the other words.

    `about` says where the model came from: its run's key, data, seed, curves and dev scores.
    `language` splits raw text into sentences. `training_sentences` is their fingerprint, if known.
    """

    settings: Settings
    vocabulary: Vocabulary
    tokeniser: str
    weights: Arrays
    vectors: Vectors
    about: dict[str, Any]
    format_version: int = FORMAT_VERSIONS["model"]
    language: str = DEFAULT_LANGUAGE
    training_sentences: np.ndarray | None = None

    @property
    def signature(self) -> str:
        """What a run that starts from this model calls it, such as "GENIA#1f2e3d4c5b6a"."""
        return f"{self.about.get('data', '').partition('#')[0]}#{self.about.get('key')}"

    def save(self, path: Path, *, embed_vectors: bool, compact: bool = False) -> None:
        """Without `embed_vectors`, only their source is named. `compact` rounds the weights."""
        header = {
            "settings": asdict(self.settings),
            "types": self.vocabulary.types,
            "characters": self.vocabulary.characters,
            "tokeniser": self.tokeniser,
            "language": self.language,
            "vectors": self.vectors.signature,
            "vectors_source": None if embed_vectors else self.vectors.source,
            "about": self.about,
        }
        arrays = {"words": pack_words(self.vocabulary.words)}
        if self.training_sentences is not None:
            arrays["training_sentences"] = self.training_sentences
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
            words, types = unpack_words(arrays["words"]), checked(header["types"], list, "types")
            for text in (*words, *types, header["characters"], header["vectors"]):
                checked(text, str, "a word, type or name")
            about = checked(header["about"], dict, "about")
            for name, kind in _ABOUT.items():
                checked(about.get(name, kind()), kind, name)
            return cls(
                stored_settings(header["settings"]),
                Vocabulary(tuple(words), header["characters"], tuple(types)),
                header["tokeniser"],
                weights,
                _vectors(path, header["vectors"], header["vectors_source"], arrays),
                about,
                header["format_version"],
                checked(header.get("language", DEFAULT_LANGUAGE), str, "language"),
                arrays.get("training_sentences"),
            )


def load_for_tagging(path: Path) -> SavedModel:
    saved = SavedModel.load(path)
    if not saved.vocabulary.types:
        raise Error(f"{path}: is an encoder, which knows no types; give it to train as --init")
    return saved


def load_start(path: Path | None, settings: Settings, vectors: Vectors) -> SavedModel | None:
    """The encoder or model that a recipe starts from, which must suit the rest of the run."""
    if path is None:
        return None
    if not path.exists():
        raise Error(f"{path} does not exist; `deepexhaustive pretrain` makes an encoder")
    start = SavedModel.load(locate_model(path))
    advice = "choose a recipe without an encoder, such as tuned, or pretrain one that fits"
    if start.vectors.digest != vectors.digest:
        had, given = start.vectors.signature, vectors.signature
        raise Error(f"{path} was trained with the vectors {had}, not {given}; {advice}")
    for name in _ENCODER_SIZES:
        if (had := getattr(start.settings, name)) != (given := getattr(settings, name)):
            raise Error(f"{path} was trained with {name}={had}, not {given}; {advice}")
    return replace(start, vectors=vectors)  # one table serves all runs


def _vectors(path: Path, signature: str, source: str | None, arrays: Arrays) -> Vectors:
    if source is None:
        return Vectors.from_arrays(under_prefix("vectors/", arrays), signature, "")
    vectors = open_vectors(source)
    if vectors.signature != signature:
        raise Error(f"{path}: was trained with the vectors {signature}, but {source} has changed")
    return vectors
