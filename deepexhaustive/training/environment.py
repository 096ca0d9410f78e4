"""The software and hardware that a record names."""

import platform
from importlib.metadata import version

from threadpoolctl import threadpool_info

from deepexhaustive import __version__
from deepexhaustive.framework import chainer
from deepexhaustive.runtime.devices import gpu_names
from deepexhaustive.training.model_code import model_code_digest


def describe_environment(engine: str, device: str) -> dict[str, str]:
    blas: dict[str, str] = next(
        (info for info in threadpool_info() if info["user_api"] == "blas"), {}
    )
    described = {
        "deepexhaustive": __version__,
        "model_code": model_code_digest(),
        "python": platform.python_version(),
        "chainer": chainer.__version__,
        "numpy": version("numpy"),
        "numba": version("numba"),
        "blas": " ".join(filter(None, map(blas.get, ("internal_api", "version", "architecture")))),
        "system": f"{platform.system()} {platform.machine()}",
        "engine": engine,
        "device": device,
    }
    if device != "cpu":
        described["gpu"] = gpu_names()[int(device.removeprefix("gpu:"))]
        described["cupy"] = chainer.backends.cuda.cupy.__version__
    return described
