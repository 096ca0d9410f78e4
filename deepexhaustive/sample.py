"""A few fixed words and a tiny encoder, on which one computation can be compared with another.

They serve to check a model's file, edited code and a GPU. Stored figures depend on all that is
here, so it never changes.
"""

from itertools import cycle, islice

import numpy as np
from numpy.typing import ArrayLike

from deepexhaustive.framework import F, chainer
from deepexhaustive.model.encoder import Encoder
from deepexhaustive.model.engine import STOCK, Engine
from deepexhaustive.model.vectors import Vectors
from deepexhaustive.model.vocabulary import Vocabulary
from deepexhaustive.model.weights import seeded_chainer
from deepexhaustive.settings import Settings

WORDS = ("The", "IL2", "gene", ",", "in", "κB", "-", "T", "cells", "of", "Zqx", ".")
MOST_WORDS = 32
TOLERANCE = 1e-4  # of the largest figure, since processors round differently


def sample_encoder(settings: Settings) -> Encoder:
    """An encoder with made-up vectors, which knows some of `WORDS`."""
    values = np.random.default_rng(0).standard_normal((3, 12), np.float32)
    vectors = Vectors(["the", "gene", "IL2"], values, np.ones(3, np.float32), "", "")
    return Encoder(settings, vectors, Vocabulary(("T", "cells", "gene", "."), "ILTcegkn2"))


def fixed_scores(network: chainer.Chain, encoder: Encoder, engine: Engine = STOCK) -> np.ndarray:
    """The (R, C) log probabilities that a network on the host gives two fixed sentences."""
    length = min(encoder.settings.max_region + 1, MOST_WORDS)
    batch = encoder.batch([list(islice(cycle(WORDS), length)), WORDS[-2:]])
    with chainer.no_backprop_mode(), chainer.using_config("train", False), seeded_chainer(0):
        return F.log_softmax(network(batch, engine)).array


def architecture(settings: Settings) -> str:
    """The name under which an architecture's reference figures are stored."""
    characters = "characters" if settings.characters else "words only"
    return f"{settings.head_name}, {settings.representation}, {characters}"


def checksum(array: np.ndarray, figures: int = 6) -> list[float]:
    """A few random projections of an array. Unlike a hash, they tolerate rounding."""
    directions = np.random.default_rng(0).random((figures, array.size), np.float32) - 0.5
    return [float(f"{value:.6g}") for value in directions @ array.ravel()]


def alike(found: ArrayLike, expected: ArrayLike, tolerance: float = TOLERANCE) -> bool:
    a, b = np.ravel(found), np.ravel(expected)
    return a.shape == b.shape and bool((abs(a - b) <= tolerance * abs(b).max(initial=0)).all())
