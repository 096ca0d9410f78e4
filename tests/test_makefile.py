"""The Makefile in a copy of the project, with stand-ins for nvidia-smi and for Python."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.devices.nvidia_smi import stand_in

ROOT = Path(__file__).parents[1]
# It runs scripts, but only writes down the modules that it is asked to run, such as pip.
PYTHON = f"""#!/bin/sh
[ "$1" = -m ] || exec '{sys.executable}' "$@"
(IFS='|'; echo "$*") >> calls
if [ "$2" = venv ]; then mkdir -p "$3/bin" && cp "$0" "$3/bin/python"; fi
"""
pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="needs make")


@pytest.fixture
def make(tmp_path, monkeypatch):
    """Run make, and return the arguments of each `python -m` that it started."""
    for name in ("Makefile", "pyproject.toml", "setup.py", "deepexhaustive/devices/driver.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    shutil.copytree(ROOT / "requirements", tmp_path / "requirements")
    (tmp_path / "python").write_text(PYTHON)
    (tmp_path / "python").chmod(0o755)
    for name in ("MAKEFLAGS", "ARGS", "DEVICE", "VECTORS", "SEEDS", "RECIPE", "JOBS"):
        monkeypatch.delenv(name, raising=False)  # those of the make that runs the tests
    monkeypatch.setenv("HOME", str(tmp_path))
    stand_in(tmp_path, monkeypatch, "13.0", "")

    def run(*arguments):
        (tmp_path / "calls").write_text("")
        command = ["make", "PYTHON=~/python", *arguments]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True)
        return [line.split("|")[1:] for line in (tmp_path / "calls").read_text().splitlines()]

    return run


def cupy_steps(calls):
    return [
        ("uninstall " if "uninstall" in call else "") + Path(call[-1]).stem
        for call in calls
        if "requirements/cuda" in call[-1]
    ]


@pytest.mark.parametrize(
    ("driver", "cards", "installed"),
    [
        ("13.0", "9.0", ["cuda13"]),
        ("13.0", "7.0", ["cuda12"]),
        ("12.2", "9.0", ["cuda12"]),
        ("11.8", "7.0", []),
        ("13.0", "", []),
    ],
)
def test_cupy_suits_the_driver_and_the_card(make, tmp_path, monkeypatch, driver, cards, installed):
    stand_in(tmp_path, monkeypatch, driver, cards)
    assert cupy_steps(make("setup", "DEVICE=cpu")) == []
    assert cupy_steps(make("setup"))[1:] == installed


def test_a_chosen_cupy_stays_until_another_replaces_it(make, tmp_path, monkeypatch):
    stand_in(tmp_path, monkeypatch, "13.0", "9.0")
    assert cupy_steps(make("setup")) == ["uninstall cuda12", "cuda13"]
    assert cupy_steps(make("setup", "CUDA_MAJOR=12")) == ["uninstall cuda13", "cuda12"]
    assert make("table5") == [["reproduce.table5"]]
    assert cupy_steps(make("setup", "CUDA_MAJOR=13")) == ["uninstall cuda12", "cuda13"]
    assert make("literature") == [["reproduce.literature"]]


def test_paths_arrive_whole_and_a_leading_tilde_expands(make, tmp_path):
    calls = make("run", "EXPERIMENT=Ann's `best` trial.toml", "VECTORS=~/my ~/v.bin", "SEEDS=2")
    options = ["--vectors", f"{tmp_path}/my ~/v.bin", "--seeds", "2"]
    assert calls[-1] == ["reproduce", "run", "Ann's `best` trial.toml", *options]


def test_several_experiments_are_several_arguments(make, tmp_path):
    for name in ("b1.toml", "b2.toml"):
        (tmp_path / name).touch()
    expected = ["reproduce", "run", f"{tmp_path}/a.toml", "b1.toml", "b2.toml"]
    assert make("run", "EXPERIMENT=~/a.toml b*.toml")[-1] == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run"], "make run EXPERIMENT=FILE"),
        (["setup", "CUDA_MAJOR=12.4"], "must be 12 or 13"),
        (["setup", "PYTHON=false"], "3.13 is needed"),
    ],
)
def test_a_mistake_stops_make_before_it_installs_anything(make, tmp_path, arguments, message):
    with pytest.raises(subprocess.CalledProcessError) as stopped:
        make(*arguments)
    assert message in stopped.value.stderr
    assert not (tmp_path / ".venv").exists()
