import tomllib
from pathlib import Path

import pytest

from deepexhaustive.devices import driver
from tests.devices.nvidia_smi import stand_in

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("cuda", "cards", "advice"),
    [
        ("13.0", "9.0", "run pip install 'cupy-cuda13x"),
        ("13.1", "7.5", "run pip install 'cupy-cuda13x"),
        ("14.0", "12.0", "run pip install 'cupy-cuda13x"),
        ("13.0", "7.0", "run pip install 'cupy-cuda12x"),
        ("13.0", "12.0 6.1", "run pip install 'cupy-cuda12x"),
        ("13.0", "N/A", "run pip install 'cupy-cuda12x"),
        ("12.4", "9.0", "run pip install 'cupy-cuda12x"),
        ("11.8", "7.0", "the NVIDIA driver runs only CUDA 11; update"),
        ("13.0", "", "nvidia-smi shows no GPU"),
    ],
)
def test_advice_suits_the_driver_and_the_oldest_card(tmp_path, monkeypatch, cuda, cards, advice):
    stand_in(tmp_path, monkeypatch, cuda, cards)
    assert driver.cupy_advice().startswith(advice)


def test_a_machine_without_nvidia_smi_has_no_driver(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert driver.find_driver() is None


@pytest.mark.parametrize(
    ("installed", "cuda", "cards", "message"),
    [
        ([13], "13.0", "7.0", "dropped compute capability 7.0; run make setup CUDA_MAJOR=12"),
        ([13], "12.8", "9.0", "runs only CUDA 12; run make setup CUDA_MAJOR=12"),
        ([12, 13], "13.0", "9.0", "pip uninstall cupy-cuda12x cupy-cuda13x and then"),
        ([12], "11.4", "3.7", "update it"),
        ([12], "13.0", "9.0", None),
        ([13], "13.0", "9.0", None),
        ([13], "13.0", "N/A", None),
        ([], "13.0", "7.0", None),
    ],
)
def test_an_unsuitable_cupy_is_named(tmp_path, monkeypatch, installed, cuda, cards, message):
    stand_in(tmp_path, monkeypatch, cuda, cards)
    for major in installed:
        (tmp_path / f"cupy_cuda{major}x-14.2.0.dist-info").mkdir()
    monkeypatch.setattr("sys.path", [str(tmp_path)])
    found = driver.cupy_mismatch()
    assert message in found if message else found is None


@pytest.mark.parametrize("major", driver.REQUIREMENTS)
def test_the_advice_the_extras_and_the_pins_agree(major):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert project["optional-dependencies"][f"cuda{major}"] == list(driver.REQUIREMENTS[major])
    pins = (ROOT / "requirements" / f"cuda{major}.txt").read_text(encoding="utf-8")
    for requirement in driver.REQUIREMENTS[major]:
        assert "\n" + requirement.replace("[ctk]", "").removesuffix("*") in pins
