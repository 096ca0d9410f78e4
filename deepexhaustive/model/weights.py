"""A model's weights as named NumPy arrays: initialise, get and set them."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from deepexhaustive.framework import chainer

Arrays = dict[str, np.ndarray]

# A placeholder for a matrix that `sample_weights` later fills from the run's seed.
# Chainer's own initialisers work too.
FROM_SEED = np.nan
# These links of a head are named as if they were the network's own, such as "output/W".
_WITHOUT_PREFIX = ("head/hidden/", "head/output/", "head/widths/")


def parameters(model: chainer.Chain) -> dict[str, chainer.Parameter]:
    """By the names that they have in files, such as "output/W", in sorted order."""
    return dict(sorted((_name(path), parameter) for path, parameter in model.namedparams()))


def to_host(array: np.ndarray) -> np.ndarray:
    return chainer.backend.CpuDevice().send(array)


def get_weights(model: chainer.Chain) -> Arrays:
    """Copies on the host of all parameters, and of persistent arrays such as running means."""
    return {name: to_host(array).copy() for name, array in _arrays(model).items()}


def set_weights(model: chainer.Chain, weights: Arrays) -> None:
    """Raises `ValueError` unless the names and shapes are exactly those of the model."""
    for name, parameter in parameters(model).items():
        if parameter.array is None and name in weights:  # its link was given no input size
            parameter.initialize(weights[name].shape)
    arrays = _arrays(model)
    if odd := arrays.keys() ^ weights.keys():
        raise ValueError(f"{min(odd)} is only in the {'code' if min(odd) in arrays else 'file'}")
    for name, array in arrays.items():
        if weights[name].shape != array.shape:
            raise ValueError(f"{name} has shape {weights[name].shape}, not {array.shape}")
        array[...] = model.device.send(weights[name])


def sample_weights(model: chainer.Chain, seed: int) -> None:
    """Fill in the matrices of a model on the host that are still `FROM_SEED`, in name order.

    These are Chainer's default distributions: N(0, 1 / inputs), and N(0, 1) for characters.
    """
    random = np.random.default_rng([seed, 0])
    for name, parameter in parameters(model).items():
        if parameter.array is not None and np.isnan(parameter.array).any():
            deviation = 1 if name == "characters/W" else parameter.shape[1] ** -0.5
            parameter.array[...] = deviation * random.standard_normal(parameter.shape, np.float32)


@contextmanager
def seeded_chainer(*seed: int) -> Iterator[None]:
    """Within the block, seed the global generators of Chainer's initialisers and dropout."""
    before, words = np.random.get_state(), np.random.SeedSequence(seed).generate_state(4)
    np.random.seed(words)
    try:
        with _seeded_cupy(int(words[0])):
            yield
    finally:
        np.random.set_state(before)


@contextmanager
def _seeded_cupy(seed: int) -> Iterator[None]:
    """Set the cards' generators aside. CuPy makes new ones from CUPY_SEED on first use.

    `cupy.random.seed` would open the current card, also for a model that runs on the CPU.
    """
    module: Any = sys.modules.get("cupy.random._generator")
    if module is None:
        yield
        return
    generators, variable = module._random_states, os.environ.get("CUPY_SEED")
    module._random_states, os.environ["CUPY_SEED"] = {}, str(seed)
    try:
        yield
    finally:
        module._random_states = generators
        if variable is None:
            os.environ.pop("CUPY_SEED", None)
        else:
            os.environ["CUPY_SEED"] = variable


def _name(path: str) -> str:
    name = path.removeprefix("/")
    return name.removeprefix("head/") if name.startswith(_WITHOUT_PREFIX) else name


def _arrays(model: chainer.Chain) -> Arrays:
    arrays = {name: parameter.array for name, parameter in parameters(model).items()}
    for path, link in model.namedlinks():
        for name in sorted(link._persistent):
            if isinstance(array := getattr(link, name), link.xp.ndarray):
                arrays[_name(f"{path.rstrip('/')}/{name}")] = array
    return arrays
