"""CPU or GPU. Nothing here imports Chainer, nor CuPy unless a GPU is in question."""

import logging
import math
import os
import re
import warnings
from importlib.util import find_spec
from pathlib import Path

from deepexhaustive.errors import Error

log = logging.getLogger(__name__)

CUPY_VERSIONS = ("13", "14")
_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def choose_device(request: str) -> str:
    """Turn "auto", "cpu", "gpu" or "gpu:N" into "cpu" or "gpu:N"."""
    if request == "cpu":
        return "cpu"
    if request == "auto":
        problem = gpu_problem()
        if problem is None:
            log.info("device: gpu:0 (%s)", gpu_names()[0])
            return "gpu:0"
        log.info("device: cpu%s", f" ({problem})" if find_spec("cupy") else "")
        return "cpu"
    asked = re.fullmatch(r"gpu(?::([0-9]+))?", request)
    if not asked:
        raise Error(f"unknown device {request!r}; choose auto, cpu, gpu or gpu:N")
    number = int(asked[1] or 0)
    if problem := gpu_problem(number):
        raise Error(f"cannot use {request}: {problem}")
    return f"gpu:{number}"


def gpu_problem(number: int = 0) -> str | None:
    """Why a GPU cannot be used, in one line, or None if it can."""
    if find_spec("cupy") is None:
        return (
            "CuPy is not installed; run pip install 'cupy-cuda12x[ctk]<15', "
            "or 'cupy-cuda13x[ctk]<15' if nvidia-smi shows CUDA 13"
        )
    try:
        with warnings.catch_warnings(action="ignore"):
            import cupy
    except Exception as error:
        return f"CuPy cannot be imported ({_gist(error)})"
    if cupy.__version__.split(".")[0] not in CUPY_VERSIONS:
        return f"CuPy {cupy.__version__} is installed, but {' or '.join(CUPY_VERSIONS)} is needed"
    # Unlike cupy.is_available, this gives the reason, and behaves alike in CuPy 13 and 14.
    try:
        count = cupy.cuda.runtime.getDeviceCount()
    except Exception as error:
        return f"CUDA finds no GPU ({_gist(error)})"
    if number >= count:
        return f"CUDA finds {count} GPU{'' if count == 1 else 's'}, numbered from 0"
    # CuPy loads NVRTC and cuBLAS on first use, so only using them shows that they are there.
    try:
        with cupy.cuda.Device(number):
            ones = cupy.ones((2, 2), "float32")
            float((ones @ ones).sum())
    except Exception as error:
        return f"CuPy cannot compute on GPU {number} ({_gist(error)})"
    return None


def gpu_names() -> list[str]:
    """The model of each GPU. Call this only if there is no `gpu_problem`."""
    from cupy.cuda import runtime

    numbers = range(runtime.getDeviceCount())
    return [runtime.getDeviceProperties(number)["name"].decode() for number in numbers]


def available_cores() -> int:
    """The cores that this process may use, within a scheduler's or a container's limits."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    try:
        quota, period = map(int, _CPU_QUOTA.read_text().split())
    except (OSError, ValueError):  # no control groups, or a quota of "max"
        return cores or 1
    return min(cores or 1, math.ceil(quota / period))


def _gist(error: BaseException) -> str:
    # CuPy wraps a failed import in a page of advice.
    lines = str(error.__cause__ or error).strip().splitlines()
    return lines[0] if lines else type(error).__name__
