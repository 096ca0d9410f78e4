"""Which GPUs there are, and whether CuPy can use them. CuPy is imported only when asked.

A process that opens a card keeps some of its memory, or all of an exclusive one, until it ends.
Only `gpu_problem` and `free_bytes` open one.
"""

import re
import warnings
from importlib.util import find_spec
from pathlib import Path

from deepexhaustive.devices.driver import cupy_advice, cupy_mismatch

CUPY_VERSIONS = ("13", "14")
_COMPUTE_MODE, _DEFAULT_MODE = 20, 0  # cudaDevAttrComputeMode and cudaComputeModeDefault
_DRIVER = Path("/proc/driver/nvidia/version")


def gpu_problem(number: int = 0) -> str | None:
    """Why a GPU cannot be used, in one line, or None if it can."""
    if find_spec("cupy") is None:
        return f"CuPy is not installed; {cupy_advice()}"
    problem = _finding_problem(number) or _computing_problem(number)
    return problem and (cupy_mismatch() or problem)


def is_found(number: int) -> bool:
    """Whether CuPy is installed and sees this GPU, which may still be full or busy."""
    return find_spec("cupy") is not None and _finding_problem(number) is None


def is_shared(number: int) -> bool:
    """Whether a GPU exists and is not in exclusive compute mode."""
    if not is_found(number):
        return False
    from cupy.cuda import runtime

    return runtime.deviceGetAttribute(_COMPUTE_MODE, number) == _DEFAULT_MODE


def free_bytes(number: int) -> int:
    from cupy.cuda import Device, runtime

    Device(number).use()
    return runtime.memGetInfo()[0]


def _finding_problem(number: int) -> str | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            import cupy
    except Exception as error:
        return f"CuPy cannot be imported ({first_line(error)})"
    if cupy.__version__.split(".")[0] not in CUPY_VERSIONS:
        return f"CuPy {cupy.__version__} is installed, but {' or '.join(CUPY_VERSIONS)} is needed"
    # Unlike cupy.is_available, this gives the reason, and behaves alike in CuPy 13 and 14.
    try:
        count = cupy.cuda.runtime.getDeviceCount()
    except Exception as error:
        return f"CUDA finds no GPU ({first_line(error)})"
    if number >= count:
        return f"CUDA finds {count} GPU{'' if count == 1 else 's'}, numbered from 0"
    return None


def _computing_problem(number: int) -> str | None:
    """CuPy loads NVRTC and cuBLAS on first use, so only using them shows that they are there."""
    import cupy

    try:
        cupy.cuda.Device(number).use()
        ones = cupy.ones((2, 2), "float32")
        float((ones @ ones).sum())
    except Exception as error:
        return f"CuPy cannot compute on GPU {number} ({first_line(error)})"
    return None


def gpu_names() -> list[str]:
    """The model of each GPU. Call this only if one `is_found`."""
    from cupy.cuda import runtime

    numbers = range(runtime.getDeviceCount())
    return [runtime.getDeviceProperties(number)["name"].decode() for number in numbers]


def describe_gpu(number: int) -> dict[str, str]:
    """A card and the software that drives it. Call this only if it `is_found`."""
    import cupy

    runtime = cupy.cuda.runtime
    card = runtime.getDeviceProperties(number)
    build = _DRIVER.read_text().partition("\n")[0].split() if _DRIVER.exists() else []
    cuda = "CUDA {}.{}".format(*divmod(runtime.driverGetVersion() // 10, 100))
    return {
        "card": f"{card['name'].decode()}, compute capability {card['major']}.{card['minor']}",
        "memory": f"{card['totalGlobalMem'] / 2**30:.0f} GiB",
        "driver": ", ".join(
            [*(word for word in build if re.fullmatch(r"\d+\.[\d.]+", word)), cuda]
        ),
        "CuPy": cupy.__version__,
    }


def first_line(error: BaseException) -> str:
    """The gist of an error. CuPy wraps a failed import in a page of advice."""
    lines = str(error.__cause__ or error).strip().splitlines()
    return lines[0] if lines else type(error).__name__
