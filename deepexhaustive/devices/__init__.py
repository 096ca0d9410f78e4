"""Choose the CPU or a GPU. A card is used only once it has computed what the CPU does."""

import hashlib
import logging
import re
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from deepexhaustive.devices import cards
from deepexhaustive.errors import Error
from deepexhaustive.runtime.files import file_digest
from deepexhaustive.runtime.folders import cache_folder
from deepexhaustive.runtime.workers import available_cores

log = logging.getLogger(__name__)


def choose_device(request: str) -> str:
    """Turn "auto", "cpu", "gpu" or "gpu:N" into "cpu" or "gpu:N"."""
    number = requested_gpu(request)
    if number is None:
        return "cpu"
    if request == "auto" and find_spec("cupy") is None:
        log.info("device: cpu")
        return "cpu"
    problem = cards.gpu_problem(number) or self_test_problem(number)
    if request != "auto":
        if problem:
            raise Error(f"cannot use {request}: {problem}")
    elif problem:
        log.warning("using the CPU: %s", problem)
        return "cpu"
    else:
        log.info("device: gpu:0 (%s)", cards.gpu_names()[0])
    return f"gpu:{number}"


def share_device(request: str, jobs: int | None, most_on_a_gpu: int) -> tuple[str, int]:
    """`choose_device` for worker processes, and how many of them to start."""
    device = choose_device(request)
    room = available_cores() if device == "cpu" else min(available_cores(), most_on_a_gpu)
    return device, jobs or room


def requested_gpu(request: str) -> int | None:
    """The number of the GPU that a request would try, or None for "cpu". CUDA is not started."""
    asked = re.fullmatch(r"cpu|auto|gpu(?::([0-9]+))?", request)
    if not asked:
        raise Error(f"unknown device {request!r}; choose auto, cpu, gpu or gpu:N")
    return None if request == "cpu" else int(asked[1] or 0)


def self_test_problem(number: int, *, again: bool = False) -> str | None:
    """Why a GPU fails the self-test, or None.

    A pass is remembered for this model of card, its driver, CuPy and the model's code.
    """
    folder = Path(__file__).parents[1] / "model"
    code = [path for path in sorted(folder.rglob("*")) if path.suffix in (".py", ".cu", ".cuh")]
    parts = [*cards.describe_gpu(number).values(), *map(file_digest, code)]
    passed = cache_folder() / "gpu-passed" / hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
    if passed.exists() and not again:
        return None
    try:
        from deepexhaustive.devices.self_test import first_difference  # this imports Chainer

        difference = first_difference(f"gpu:{number}")
    except Exception as error:
        difference = f"it raised {type(error).__name__}: {cards.first_line(error)}"
    with suppress(OSError):  # without a cache, the test simply runs each time
        passed.parent.mkdir(parents=True, exist_ok=True)
        passed.unlink(missing_ok=True) if difference else passed.touch()
    advice = "`deepexhaustive doctor --gpu` prints a report"
    return difference and f"GPU {number} failed its self-test ({difference}); {advice}"
