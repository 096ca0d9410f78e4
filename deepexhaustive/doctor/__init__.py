"""The checks of `deepexhaustive doctor`: versions, hardware and data, each with its fix."""

import os
import platform
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module, metadata
from importlib.util import find_spec
from pathlib import Path

from deepexhaustive import __version__
from deepexhaustive.devices import cards
from deepexhaustive.errors import Error
from deepexhaustive.runtime.files import DATA_VARIABLE, cache_folder, data_folder
from deepexhaustive.runtime.workers import available_cores

# The dependencies with compiled parts, which can be installed and yet fail to import.
LIBRARIES = ("numpy", "scipy", "numba", "gensim", "safetensors", "sentencex", "matplotlib")
BLAS_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_CORETYPE")


@dataclass(frozen=True)
class Finding:
    """One line of the report. What is `broken` stops work; what is merely absent does not."""

    subject: str
    state: str
    broken: bool = False


def examine(gpu: int = 0) -> dict[str, list[Finding]]:
    """Findings by section. Nothing is downloaded or written, and no other GPU is opened."""
    return {
        "Versions": list(_versions()),
        "Hardware": [*_processor(), *_gpus(gpu)],
        "Data": list(_data()),
    }


def _versions() -> Iterator[Finding]:
    yield Finding("deepexhaustive", f"{__version__} in {Path(__file__).parents[1]}")
    yield Finding("Python", f"{platform.python_version()} at {sys.executable}")
    yield _chainer()
    yield from map(_library, LIBRARIES)
    if find_spec("distributed"):
        yield _library("distributed")
    else:
        yield Finding("distributed", "absent; for --scheduler, run pip install 'dask[distributed]'")


def _chainer() -> Finding:
    try:
        chainer = import_module("deepexhaustive.framework").chainer
    except Error as error:
        return Finding("chainer", str(error), broken=True)
    except Exception as error:
        state = f"cannot be imported ({error}); install deepexhaustive again"
        return Finding("chainer", state, broken=True)
    return Finding("chainer", f"{chainer.__version__} in {Path(chainer.__file__).parent}")


def _library(name: str) -> Finding:
    try:
        import_module(name)
        return Finding(name, metadata.version(name))
    except Exception as error:
        state = f"cannot be imported ({error}); run pip install --force-reinstall {name}"
        return Finding(name, state, broken=True)


def _processor() -> Iterator[Finding]:
    from threadpoolctl import threadpool_info

    yield Finding("system", platform.platform())
    settings = [f"{name}={os.environ[name]}" for name in BLAS_VARIABLES if name in os.environ]
    yield Finding("cores", ", ".join([f"{available_cores()} available", *settings]))
    with suppress(Exception):  # Numba multiplies with SciPy's BLAS; _versions reports a failure
        import_module("scipy.linalg")
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    for pool in pools:
        name = " ".join(filter(None, map(pool.get, ("internal_api", "version", "architecture"))))
        owner = Path(pool["filepath"]).parent.name
        yield Finding("BLAS", f"{name} in {owner}, threads: {pool['num_threads']}")
    if not pools:
        yield Finding("BLAS", "none whose threads can be set, such as Apple's Accelerate")


def _gpus(tried: int) -> Iterator[Finding]:
    if problem := cards.gpu_problem(tried):
        driver = "" if shutil.which("nvidia-smi") else " (no NVIDIA driver was found)"
        yield Finding("GPU", f"none in use{driver}: {problem}")
    if not cards.is_found(0):
        return
    yield Finding("CuPy", import_module("cupy").__version__)
    for number, name in enumerate(cards.gpu_names()):
        yield Finding(f"gpu:{number}", name)


def _data() -> Iterator[Finding]:
    own = data_folder()
    if own is None:
        yield Finding(DATA_VARIABLE, "not set; it may name a folder that contains the corpora")
    elif own.is_dir():
        yield Finding(DATA_VARIABLE, str(own))
    else:
        yield Finding(DATA_VARIABLE, f"{own} is not a folder; correct or unset it", broken=True)
    yield _cache()


def _cache() -> Finding:
    folder = cache_folder()
    nearest = next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        return Finding("cache", str(folder))
    return Finding("cache", f"{folder} cannot be written; set XDG_CACHE_HOME", broken=True)
