"""A model's parameters as named NumPy arrays: drawn, read and written."""

import numpy as np

from deepexhaustive.framework import chainer
from deepexhaustive.model.network import ExhaustiveModel
from deepexhaustive.model.vocabulary import UNKNOWN_CHARACTER
from deepexhaustive.runtime.tensors import Arrays


def parameters(model: ExhaustiveModel) -> dict[str, chainer.Parameter]:
    """By name, such as "output/W", in sorted order."""
    return {name[1:]: parameter for name, parameter in sorted(model.namedparams())}


def to_host(array: np.ndarray) -> np.ndarray:
    return chainer.backend.CpuDevice().send(array)


def get_weights(model: ExhaustiveModel) -> Arrays:
    """Copies, on the host."""
    return {name: to_host(p.array).copy() for name, p in parameters(model).items()}


def set_weights(model: ExhaustiveModel, weights: Arrays) -> None:
    for name, parameter in parameters(model).items():
        if weights[name].shape != parameter.shape:
            raise ValueError(f"{name} has shape {weights[name].shape}, not {parameter.shape}")
        parameter.array[...] = model.device.send(weights[name])


def draw_weights(model: ExhaustiveModel, word_vectors: np.ndarray, seed: int) -> Arrays:
    """Chainer's default distributions, but from the seed rather than NumPy's global state.

    Matrices are N(0, 1 / inputs), character embeddings N(0, 1) and biases zero.
    """
    random = np.random.default_rng([seed, 0])
    weights = {"words/W": word_vectors}
    for name, parameter in parameters(model).items():
        if parameter.ndim == 1:
            weights[name] = np.zeros(parameter.shape, np.float32)
        elif name not in weights:
            deviation = 1 if name == "characters/W" else parameter.shape[1] ** -0.5
            weights[name] = deviation * random.standard_normal(parameter.shape, np.float32)
    if model.settings.characters:
        weights["characters/W"][UNKNOWN_CHARACTER] = 0
    return weights
