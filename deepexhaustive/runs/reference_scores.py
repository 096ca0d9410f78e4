"""Detect edits to the model's code, by comparing its scores on fixed sentences with stored ones."""

import json
import zlib
from functools import cache
from itertools import cycle, islice

import numpy as np
from numpy.typing import ArrayLike

from deepexhaustive.framework import F, chainer
from deepexhaustive.model.encoders.base import Encoder
from deepexhaustive.model.encoders.lstm import LstmEncoder
from deepexhaustive.model.engine import STOCK, Engine
from deepexhaustive.model.vocabulary import Vocabulary
from deepexhaustive.model.weights import parameters, seeded_chainer
from deepexhaustive.runs.headers import Behaviour
from deepexhaustive.settings import ASSETS, Settings
from deepexhaustive.vectors.table import Vectors

# Files of format 1 do not say how their code behaved. This file says it for them, by `family`.
FORMAT_1_BEHAVIOUR = ASSETS / "format-1-behaviour.json"
# Stored figures depend on these words, so they never change.
WORDS = ("The", "IL2", "gene", ",", "in", "κB", "-", "T", "cells", "of", "Zqx", ".")
MOST_WORDS = 32
TOLERANCE = 1e-4  # of the largest figure; processors round differently


def fixed_scores(network: chainer.Chain, encoder: Encoder, engine: Engine = STOCK) -> np.ndarray:
    """The (R, C) log probabilities that a network on the host gives two fixed sentences."""
    length = min(encoder.settings.max_region + 1, MOST_WORDS)
    batch = encoder.batch([list(islice(cycle(WORDS), length)), WORDS[-2:]])
    with chainer.no_backprop_mode(), chainer.using_config("train", False), seeded_chainer(0):
        return F.log_softmax(network(batch, engine)).array


def alike(found: ArrayLike, expected: ArrayLike, tolerance: float = TOLERANCE) -> bool:
    a, b = np.ravel(found), np.ravel(expected)
    return a.shape == b.shape and bool((abs(a - b) <= tolerance * abs(b).max(initial=0)).all())


def summary(array: np.ndarray, figures: int = 6) -> list[float]:
    """A few random projections of an array, as a checksum that tolerates rounding."""
    directions = np.random.default_rng(0).random((figures, array.size), np.float32) - 0.5
    return [float(f"{value:.6g}") for value in directions @ array.ravel()]


def family(settings: Settings) -> str:
    """A name for the architecture, by which format 1's reference values are stored."""
    characters = "characters" if settings.characters else "words only"
    return f"{settings.head_name}, {settings.representation}, {characters}"


@cache
def format_1_behaviour() -> dict[str, Behaviour]:
    return json.loads(FORMAT_1_BEHAVIOUR.read_bytes())


def sample_encoder(settings: Settings) -> LstmEncoder:
    """An encoder with made-up vectors, which knows some of `WORDS`."""
    values = np.random.default_rng(0).standard_normal((3, 12), np.float32)
    vectors = Vectors(["the", "gene", "IL2"], values, np.ones(3, np.float32), "", "")
    return LstmEncoder(settings, vectors, Vocabulary(("T", "cells", "gene", "."), "ILTcegkn2"))


def family_scores(settings: Settings) -> list[float]:
    """The reference scores of a small network of that architecture, with fixed weights."""
    sizes = {"character_size": 5, "character_units": 6, "lstm_units": 9, "max_region": 4}
    sizes["hidden_units"] = 7 if settings.hidden_units else 0
    encoder = sample_encoder(settings.changed(sizes))
    network = encoder.network(labels=3)
    for name, parameter in parameters(network).items():
        if parameter.array is not None:
            random = np.random.default_rng(zlib.crc32(name.encode()))
            parameter.array[...] = random.random(parameter.shape) - 0.5
    return summary(fixed_scores(network, encoder))


def scores_as_in_format_1(settings: Settings) -> bool:
    """Whether this code scores as format 1's did. A custom head has no reference, and passes."""
    known = format_1_behaviour().get(f"scores: {family(settings)}")
    return known is None or alike(family_scores(settings), known["scores"])
