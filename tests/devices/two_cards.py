"""As much of CuPy as choosing a card needs. It is copied to cupy.py, so workers find it too."""

import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np

__version__ = "14.2.0"
FOLDER = Path(__file__).parent
ones = np.ones


def configure(free_gib=16, exclusive=False, full=()):
    (FOLDER / "cards.json").write_text(json.dumps([free_gib, exclusive, full]))


def opened():
    """The process and the card, each time that one was opened."""
    return [json.loads(line) for line in (FOLDER / "opened").read_text().splitlines()]


def _state():
    free_gib, exclusive, full = json.loads((FOLDER / "cards.json").read_text())
    return SimpleNamespace(free=int(free_gib * 2**30), mode=3 * exclusive, full=full)


def _open(number):
    if number in _state().full:
        raise RuntimeError("cudaErrorMemoryAllocation: out of memory")
    with (FOLDER / "opened").open("a") as file:
        print([os.getpid(), number], file=file)


runtime = SimpleNamespace(
    getDeviceCount=lambda: 2,
    getDeviceProperties=lambda number: {
        "name": b"Card %d" % number,
        "major": 8,
        "minor": 0,
        "totalGlobalMem": 2**34,
    },
    driverGetVersion=lambda: 12090,
    deviceGetAttribute=lambda attribute, _: {20: _state().mode}[attribute],
    memGetInfo=lambda: (_state().free, 2**34),
)
cuda = sys.modules[f"{__name__}.cuda"] = SimpleNamespace(
    runtime=runtime, Device=lambda number: SimpleNamespace(use=lambda: _open(number))
)
