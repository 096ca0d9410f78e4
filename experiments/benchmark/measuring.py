"""Clocks, the matrix floor and the rows of the result."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from deepexhaustive.settings import Settings

_PEAK_OF_CHILD = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    def cells(self) -> tuple[str, str, str, str]:
        measured = f"{self.value:,.{2 if self.value < 100 else 0}f} {self.unit}"
        if self.at_most is not None:
            target, met = f"≤ {self.at_most:g}", self.value <= self.at_most
        elif self.at_least is not None:
            target, met = f"≥ {self.at_least:g}", self.value >= self.at_least
        else:
            return self.name, measured, "", ""
        return self.name, measured, target, "met" if met else "missed"


def seconds(
    work: Callable[[], object], repeats: int = 1, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The shortest of some runs."""
    times = []
    for _ in range(repeats):
        started = clock()
        work()
        times.append(clock() - started)
    return min(times)


def matrix_rate(size: int = 2000) -> float:
    """The FLOP/s of a large float32 product on one thread."""
    a = np.ones((size, size), np.float32)
    b, out = a.copy(), a.copy()
    with threadpool_limits(1):
        return 2 * size**3 / seconds(lambda: np.matmul(a, b, out=out), repeats=5)


def in_floors(work: Callable[[], object], flop: float, repeats: int = 1) -> tuple[float, float]:
    """The work's seconds, and their ratio to the floor at the best rate before or after it."""
    rate = matrix_rate()
    taken = seconds(work, repeats)
    return taken, taken * max(rate, matrix_rate()) / flop


def tagging_flop(settings: Settings, word_size: int) -> int:
    """A token's products in the sentence LSTM and any hidden layer. Training takes three times."""
    units = settings.lstm_units
    inputs = word_size + 2 * settings.character_units * settings.characters
    lstm = 2 * 4 * units * (inputs + units)
    return 2 * (lstm + 2 * units * 3 * settings.hidden_units)


def command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "deepexhaustive", *map(str, arguments)]


def run_quietly(arguments: list[str], text: str = "") -> None:
    subprocess.run(arguments, check=True, input=text, capture_output=True, text=True)


def peak_megabytes(arguments: list[str]) -> float:
    """Measured from a small process, because a child's peak starts at its parent's size."""
    peak = int(subprocess.check_output([sys.executable, "-c", _PEAK_OF_CHILD, *arguments]))
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6
