"""Which build of CuPy suits this machine's driver and cards, according to nvidia-smi.

The Makefile runs this file before anything is installed, so it uses the standard library alone.
"""

import re
import subprocess
from dataclasses import dataclass
from importlib import metadata

# What pip needs for each major version of CUDA, as in the extras of pyproject.toml.
REQUIREMENTS = {
    12: ("cupy-cuda12x[ctk]==14.2.*",),
    13: ("cupy-cuda13x[ctk]==14.2.*", "cuda-toolkit==13.0.*"),
}
OLDEST_CARD_OF_CUDA_13 = 7.5  # its compute capability; the V100 has 7.0, and the P100 6.0
_ANSWER_SECONDS = 30


@dataclass(frozen=True)
class Driver:
    """The newest major version of CUDA that it runs, and its oldest card's compute capability."""

    cuda: int
    capability: float | None

    @property
    def suitable_cuda(self) -> int | None:
        """12 or 13, or None if the driver is too old. A newer driver still runs CUDA 12."""
        if self.cuda >= 13 and (self.capability or 0) >= OLDEST_CARD_OF_CUDA_13:
            return 13
        return 12 if self.cuda >= 12 else None


def find_driver() -> Driver | None:
    """None unless there is a working NVIDIA driver with a card."""
    if not re.search("^GPU", _nvidia_smi("-L"), re.MULTILINE):
        return None
    version = re.search(r"CUDA[A-Z ]* Version *: *(\d+)", _nvidia_smi())
    listed = _nvidia_smi("--query-gpu=compute_cap", "--format=csv,noheader")
    capabilities = map(float, re.findall(r"^ *(\d+\.\d+) *$", listed, re.MULTILINE))
    return Driver(int(version[1]), min(capabilities, default=None)) if version else None


def cupy_advice() -> str:
    """What a user without CuPy should do, as a clause of a message."""
    driver = find_driver()
    if driver is None:
        return f"nvidia-smi shows no GPU here; for one elsewhere, run {_pip_install(12)}"
    if driver.suitable_cuda is None:
        return _update(driver)
    return f"run {_pip_install(driver.suitable_cuda)}"


def cupy_mismatch() -> str | None:
    """Why the installed CuPy cannot suit this driver or card, with the cure; otherwise None."""
    installed = [major for major in REQUIREMENTS if _is_installed(f"cupy-cuda{major}x")]
    driver = find_driver() if installed else None
    if driver is None:
        return None
    if (suitable := driver.suitable_cuda) is None:
        return _update(driver)
    if len(installed) > 1:
        cause = "two builds of CuPy are installed over each other"
    elif installed[0] > driver.cuda:
        cause = f"CuPy is built for CUDA 13, but the driver runs only CUDA {driver.cuda}"
    elif installed[0] > suitable and driver.capability:
        cause = f"CuPy is built for CUDA 13, which dropped compute capability {driver.capability}"
    else:
        return None
    builds = " ".join(f"cupy-cuda{major}x" for major in installed)
    return (
        f"{cause}; run make setup CUDA_MAJOR={suitable}, "
        f"or pip uninstall {builds} and then {_pip_install(suitable)}"
    )


def _pip_install(major: int) -> str:
    return "pip install " + " ".join(f"'{package}'" for package in REQUIREMENTS[major])


def _update(driver: Driver) -> str:
    return f"the NVIDIA driver runs only CUDA {driver.cuda}; update it to one for CUDA 12 or later"


def _is_installed(package: str) -> bool:
    return any(metadata.distributions(name=package))


def _nvidia_smi(*arguments: str) -> str:
    """What it prints, even if it then fails, as it does when one card of several is faulty."""
    try:
        command = ["nvidia-smi", *arguments]
        answer = subprocess.run(command, capture_output=True, timeout=_ANSWER_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return answer.stdout.decode(errors="replace")


if __name__ == "__main__":
    found = find_driver()
    print((found and found.suitable_cuda) or "")
