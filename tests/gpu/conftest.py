"""The GPU kernels on the host or on a card, behind the CPU kernels' interface."""

import os
import shutil
import sys
from importlib import import_module
from unittest import mock

import numpy as np
import pytest

from deepexhaustive.devices.cards import gpu_problem
from tests.gpu import host_cupy

PACKAGE = "deepexhaustive.kernels.gpu"


class Sent:
    """Calls the GPU package with values sent to its device, and fetches what it returns."""

    def __init__(self, package, cupy):
        self.package, self.cupy = package, cupy

    def __getattr__(self, name):
        return lambda *arguments: self.fetch(getattr(self.package, name)(*self.send(arguments)))

    def clipped_adam(self, tensors, *constants):
        sent = self.send(tuple(tensors))
        self.package.clipped_adam(sent, *constants)
        for arrays, results in zip(tensors, self.fetch(sent), strict=True):
            for array, result in zip(arrays, results, strict=True):
                array[...] = result

    def send(self, value):
        if type(value) is tuple:
            return tuple(map(self.send, value))
        is_values = isinstance(value, np.ndarray) and value.dtype == np.float32
        return self.cupy.asarray(value) if is_values else value

    def fetch(self, value):
        if type(value) is tuple:
            return tuple(map(self.fetch, value))
        if isinstance(value, self.cupy.ndarray):
            assert value.flags.c_contiguous
            return value.get()
        assert not isinstance(value, np.ndarray)
        return value


@pytest.fixture(scope="session")
def card():
    if problem := gpu_problem():
        required = os.environ.get("DEEPEXHAUSTIVE_REQUIRE_GPU") == "1"
        (pytest.fail if required else pytest.skip)(problem)
    return "gpu:0"


@pytest.fixture(scope="session")
def on_host():
    if not shutil.which("g++"):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs g++")
    import_module("deepexhaustive.model.batches")  # what is imported below is forgotten afterwards
    with mock.patch.dict(sys.modules, cupy=host_cupy):
        for name in [name for name in sys.modules if name.startswith(PACKAGE)]:
            del sys.modules[name]
        return Sent(import_module(PACKAGE), host_cupy)


@pytest.fixture(params=["host", "host backwards", pytest.param("card", marks=pytest.mark.gpu)])
def gpu(request, monkeypatch):
    if request.param == "card":
        request.getfixturevalue("card")
        return Sent(import_module(PACKAGE), import_module("cupy"))
    monkeypatch.setattr(host_cupy.schedule, "backwards", request.param == "host backwards")
    return request.getfixturevalue("on_host")
