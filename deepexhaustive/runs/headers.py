"""Locate a model's file and read its header, without importing Chainer."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec

from deepexhaustive.calibration import Calibration
from deepexhaustive.errors import Error
from deepexhaustive.recipes import ASSETS, BUNDLED_MODELS
from deepexhaustive.runtime.files import expand_home
from deepexhaustive.runtime.tensors import open_tensors, unpack_words
from deepexhaustive.settings import stored_settings
from deepexhaustive.text.languages import DEFAULT_LANGUAGE

MODEL_NAME = "model.safetensors"
CHECKPOINT_NAME = "checkpoint.safetensors"
BUNDLED_MODEL = BUNDLED_MODELS["genia"]  # the default
BUNDLED_ENCODER = ASSETS / "medline-encoder.safetensors"

# What the probe measured, by name. Code that gives other figures has been edited.
Figures = dict[str, list[float]]


class Origin(msgspec.Struct, frozen=True, omit_defaults=True):
    """The provenance of a run, stored in its model, its checkpoint and its record.

    Attributes:
        key: A digest of the data, vectors, settings and so on.
        facts: The same one by one, so that a message can say which of them differs.
        probe: What each part of the training code computed.
        behaviour: What format 2 has instead.
        model_code: What format 1 has instead: a digest of the source code.
    """

    key: str
    facts: dict[str, Any] = {}
    probe: dict[str, Figures] = {}
    behaviour: Figures = {}
    model_code: str = ""


class About(msgspec.Struct, frozen=True, omit_defaults=True):
    """A model's training summary, for `info`. `text` and `loss` are a pretrained encoder's."""

    key: str = ""
    data: str = ""
    sentences: dict[str, int] = {}
    text: dict[str, int] = {}
    seed: int | None = None
    best_epoch: int = 0
    dev: dict[str, int | float] = {}
    loss: float | None = None
    version: str = ""
    curves: list[dict[str, int | float]] = []


class ModelHeader(msgspec.Struct, frozen=True):
    """A model file's JSON header, to which the encoder adds keys.

    Format 1 has no `combinations` and no `origin`, and formats 1 and 2 have no `calibration`.
    """

    settings: dict[str, Any]
    types: tuple[str, ...]
    tokeniser: str
    about: About
    language: str = DEFAULT_LANGUAGE
    combinations: tuple[tuple[str, ...], ...] = ()
    origin: Origin | None = None
    calibration: Calibration = Calibration()


def locate_model(path: str | os.PathLike[str] | None) -> Path:
    """The file that a user means: a model, the folder of one, or else a bundled model's name."""
    if path is None:
        return BUNDLED_MODEL
    bundled, path = BUNDLED_MODELS.get(os.fspath(path)), expand_home(path)
    if not path.is_dir():
        return bundled if bundled and not os.path.lexists(path) else path
    if not (path / MODEL_NAME).exists():
        hidden = f"; for the bundled model of this name, give {bundled}" if bundled else ""
        if (path / CHECKPOINT_NAME).exists():
            advice = f"run the same command again to resume it{hidden}"
            raise Error(f"{path}: its training is unfinished; {advice}")
        if bundled:
            raise Error(f"{path}: this folder contains no model{hidden}")
    return path / MODEL_NAME


def describe_file(path: Path) -> dict[str, Any]:
    """What `info` shows. Neither the vectors nor a transformer need to be at hand."""
    with open_tensors(path, "model") as (stored, arrays):
        header = msgspec.convert(stored, ModelHeader)
        settings = stored_settings(header.settings)
        return {
            "file": str(path),
            "format_version": stored["format_version"],
            "types": header.types,
            "tokens": header.tokeniser,
            "language": header.language,
            "calibrated": bool(header.calibration.scores),
            "threshold": header.calibration.threshold(settings),
            "trained_words": len(unpack_words(arrays["words"])),
            **{name: stored[name] for name in ("vectors", "transformer") if name in stored},
            **msgspec.to_builtins(header.about),
            "settings": asdict(settings),
        }
