"""Choose the CPU or a GPU. A GPU is used only after it has passed a self-test."""

import hashlib
import logging
import re
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from deepexhaustive.devices import cards
from deepexhaustive.errors import Error
from deepexhaustive.runtime.files import cache_folder, file_digest
from deepexhaustive.runtime.workers import available_cores, executor, outcomes

log = logging.getLogger(__name__)

# Of a card's memory: CUDA's own share of a process, and a pool for the bundled recipes' batches.
JOB_BYTES = 3 * 2**29


def choose_device(request: str, *, transformer: bool = False) -> str:
    """Turn "auto", "cpu", "gpu" or "gpu:N" into "cpu" or "gpu:N", for this process.

    With `transformer`, the self-test also covers the operations of one.
    """
    number = requested_gpu(request)
    if number is None:
        return "cpu"
    if request == "auto" and find_spec("cupy") is None:
        log.info("device: cpu")
        return "cpu"
    return _device_given(request, number, _problem(number, transformer))


def share_device(
    request: str,
    jobs: int | None,
    most_on_a_gpu: int,
    job_bytes: int = JOB_BYTES,
    transformer: bool = False,
) -> tuple[str, int]:
    """`choose_device`, and how many jobs to run at a time, by default one for each core.

    A single job is for this process to run. For several, the card is left to their workers.
    """
    number = requested_gpu(request)
    wanted = jobs or min(available_cores(), most_on_a_gpu)
    if number is None or wanted == 1 or not cards.is_shared(number):
        device = choose_device(request, transformer=transformer)
        room, why = 1, "admits one process"
    else:
        with executor(1) as pool:  # a process keeps some of a card's memory until it ends
            ((_, free),) = outcomes(pool, partial(_free_bytes, transformer=transformer), [number])
        device = _device_given(request, number, str(free) if isinstance(free, Error) else None)
        free = 0 if isinstance(free, Error) else free
        room, why = max(1, free // job_bytes), f"has {free / 2**30:.1f} GiB free"
    if device == "cpu":
        return device, jobs or available_cores()
    if room < wanted:
        level = logging.WARNING if jobs else logging.INFO
        log.log(level, "%s %s, so jobs run %d at a time, not %d", device, why, room, wanted)
    return device, min(room, wanted)


def requested_gpu(request: str) -> int | None:
    """The number of the GPU that a request would try, or None for "cpu". CUDA is not started."""
    asked = re.fullmatch(r"cpu|auto|gpu(?::([0-9]+))?", request)
    if not asked:
        raise Error(f"unknown device {request!r}; choose auto, cpu, gpu or gpu:N")
    return None if request == "cpu" else int(asked[1] or 0)


def self_test_problem(number: int, *, transformer: bool = False, again: bool = False) -> str | None:
    """Why a GPU fails the self-test, or None.

    A pass is remembered for this model of card, its driver, CuPy and the model's code.
    """
    folders = [Path(__file__).parents[1] / name for name in ("model", "kernels", "transformer")]
    files = sorted(path for folder in folders for path in folder.rglob("*"))
    code = [path for path in files if path.suffix in (".py", ".cu", ".cuh")]
    facts = [*cards.describe_gpu(number).values(), *map(file_digest, code)]
    digest = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
    for part in ("lstm", "transformer") if transformer else ("lstm",):
        passed = cache_folder() / "gpu-passed" / f"{digest}-{part}"
        if passed.exists() and not again:
            continue
        try:
            from deepexhaustive.devices.self_test import PARTS  # this imports Chainer

            difference = PARTS[part](f"gpu:{number}")
        except Exception as error:
            difference = f"it raised {type(error).__name__}: {cards.first_line(error)}"
        with suppress(OSError):  # without a cache, the test simply runs each time
            passed.parent.mkdir(parents=True, exist_ok=True)
            passed.unlink(missing_ok=True) if difference else passed.touch()
        if difference:
            advice = f"`deepexhaustive doctor --gpu {number}` prints a report"
            return f"GPU {number} failed its self-test ({difference}); {advice}"
    return None


def _problem(number: int, transformer: bool) -> str | None:
    return cards.gpu_problem(number) or self_test_problem(number, transformer=transformer)


def _free_bytes(number: int, transformer: bool) -> int:
    if problem := _problem(number, transformer):
        raise Error(problem)
    return cards.free_bytes(number)


def _device_given(request: str, number: int, problem: str | None) -> str:
    """The device to use, given the GPU's problem, if any. Only "auto" falls back to the CPU."""
    if request != "auto":
        if problem:
            raise Error(f"cannot use {request}: {problem}")
    elif problem:
        log.warning("using the CPU: %s", problem)
        return "cpu"
    else:
        log.info("device: gpu:%d (%s)", number, cards.gpu_names()[number])
    return f"gpu:{number}"
