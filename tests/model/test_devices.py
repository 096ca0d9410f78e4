import logging
import os
import subprocess
import sys
from contextlib import nullcontext
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from deepexhaustive.devices import choose_device
from deepexhaustive.errors import Error
from deepexhaustive.runtime import devices
from deepexhaustive.runtime.workers import available_cores, gpu_problem


@pytest.fixture
def no_cupy(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)


@pytest.fixture
def cupy(monkeypatch):
    """A stand-in for CuPy on a machine with two cards."""
    runtime = SimpleNamespace(
        getDeviceCount=lambda: 2, getDeviceProperties=lambda n: {"name": b"Card %d" % n}
    )
    cuda = SimpleNamespace(runtime=runtime, Device=nullcontext)
    module = SimpleNamespace(
        __spec__=ModuleSpec("cupy", None), __version__="14.2.0", cuda=cuda, ones=np.ones
    )
    monkeypatch.setattr("deepexhaustive.devices.self_test_problem", lambda _: None)
    monkeypatch.setitem(sys.modules, "cupy", module)
    monkeypatch.setitem(sys.modules, "cupy.cuda", cuda)
    return module


def failing(message):
    def fail(*_):
        raise RuntimeError(message)

    return fail


@pytest.mark.parametrize(
    ("asked", "chosen"), [("auto", "gpu:0"), ("cpu", "cpu"), ("gpu", "gpu:0"), ("gpu:1", "gpu:1")]
)
def test_choice(cupy, asked, chosen):
    assert choose_device(asked) == chosen


def test_auto_names_the_card(cupy, caplog):
    with caplog.at_level(logging.INFO, "deepexhaustive"):
        choose_device("auto")
    assert caplog.messages == ["device: gpu:0 (Card 0)"]


def test_without_cupy(no_cupy, caplog):
    with caplog.at_level(logging.INFO, "deepexhaustive"):
        assert choose_device("auto") == "cpu"
    assert caplog.messages == ["device: cpu"]
    with pytest.raises(Error, match="CuPy is not installed; "):
        choose_device("gpu")


def test_without_a_driver_auto_falls_back_and_says_why(cupy, caplog):
    cupy.cuda.runtime.getDeviceCount = failing("driver too old")
    with caplog.at_level(logging.INFO, "deepexhaustive"):
        assert choose_device("auto") == "cpu"
    assert "driver too old" in caplog.text
    with pytest.raises(Error, match="driver too old"):
        choose_device("gpu")


def test_a_card_that_is_not_there(cupy):
    with pytest.raises(Error, match="cannot use gpu:2: CUDA finds 2 GPUs"):
        choose_device("gpu:2")


def test_a_missing_cuda_library(cupy):
    cupy.ones = failing("libnvrtc not found\nand a page of advice")
    assert gpu_problem() == "CuPy cannot compute on GPU 0 (libnvrtc not found)"


def test_an_unsupported_cupy(cupy):
    cupy.__version__ = "15.0.0"
    assert "13 or 14 is needed" in gpu_problem()


def test_a_cupy_that_fails_to_import(tmp_path, monkeypatch):
    (tmp_path / "cupy.py").write_text("raise ImportError('=====') from OSError('no libcudart')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "cupy", raising=False)
    assert gpu_problem() == "CuPy cannot be imported (no libcudart)"


@pytest.mark.parametrize("asked", ["", "cuda", "gpu:", "gpu:-1", "gpu:one", "cpu:0"])
def test_an_unknown_device(asked):
    with pytest.raises(Error, match="choose auto, cpu, gpu or gpu:N"):
        choose_device(asked)


def test_choosing_the_cpu_imports_nothing_heavy():
    program = (
        "import sys; from deepexhaustive.devices import choose_device;"
        "choose_device('cpu');"
        "print({'chainer', 'cupy', 'numpy'} & set(sys.modules))"
    )
    root = Path(devices.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", program], cwd=root) == b"set()\n"


@pytest.mark.parametrize(
    ("quota", "cores"), [(None, 4), ("max 100000", 4), ("150000 100000", 2), ("900000 100000", 4)]
)
def test_cores_respect_affinity_and_quota(tmp_path, monkeypatch, quota, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 2, 4, 6}, raising=False)
    monkeypatch.setattr(devices, "_CPU_QUOTA", tmp_path / "cpu.max")
    if quota:
        (tmp_path / "cpu.max").write_text(quota)
    assert available_cores() == cores
