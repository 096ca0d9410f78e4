import logging
import subprocess
import sys
from pathlib import Path

import pytest

from deepexhaustive import devices
from deepexhaustive.devices import choose_device
from deepexhaustive.devices.cards import gpu_problem
from deepexhaustive.errors import Error


@pytest.fixture
def no_cupy(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)


def failing(message):
    def fail(*_):
        raise RuntimeError(message)

    return fail


@pytest.mark.parametrize(
    ("asked", "chosen"), [("auto", "gpu:0"), ("cpu", "cpu"), ("gpu", "gpu:0"), ("gpu:1", "gpu:1")]
)
def test_choice(cupy, asked, chosen):
    assert choose_device(asked) == chosen


def test_only_the_card_that_is_asked_for_is_opened(cupy):
    choose_device("gpu:1")
    assert [card for _, card in cupy.opened()] == [1]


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
    root = Path(devices.__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", program], cwd=root) == b"set()\n"
