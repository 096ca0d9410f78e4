"""Chainer 7.8.1, made importable on today's Python and NumPy. Other modules get it from here."""

import os
import sys
import warnings
from contextlib import ExitStack
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from deepexhaustive.errors import Error

__all__ = ["F", "L", "chainer"]

# Chainer's own setup.py fails under pip's build isolation, so ours installs it here.
PRIVATE_COPY = Path(__file__).with_name("_vendor")


def _import_chainer() -> Any:
    with ExitStack() as undo:

        def lend(namespace: Any, name: str, value: object) -> None:
            if name not in namespace:
                namespace[name] = value
                undo.callback(namespace.pop, name, None)

        if PRIVATE_COPY.is_dir():
            sys.path.insert(0, str(PRIVATE_COPY))
            undo.callback(sys.path.remove, str(PRIVATE_COPY))
        # The real check needs numpy.distutils and pkg_resources, and NumPy 2 has no sctypes.
        lend(sys.modules, "chainer._environment_check", SimpleNamespace(check=lambda: None))
        lend(vars(np), "sctypes", {"int": [np.int8, np.int16, np.int32, np.int64]})
        # Today's cuDNN lacks the calls that Chainer makes. Turned off, it is not warned about.
        lend(os.environ, "CHAINER_CUDNN", "0")
        # Half of the import is these two, for image data sets and special functions that Chainer
        # treats as optional. CuPy is imported along with Chainer, and has its own uses for them.
        if find_spec("cupy") is None:
            lend(sys.modules, "scipy", None)
            lend(sys.modules, "PIL", None)
        undo.enter_context(warnings.catch_warnings(action="ignore"))
        try:
            return import_module("chainer")
        except ModuleNotFoundError as error:
            if error.name != "chainer":
                raise
            raise Error(f"Chainer is not installed; {_advice()}") from error


def _advice() -> str:
    checkout = Path(__file__).parents[1]
    if not (checkout / "requirements" / "chainer.txt").is_file():
        return "it comes with deepexhaustive, so install that again"
    return (
        f"the checkout {checkout} needs setting up: in it, run `make setup` and then use "
        ".venv/bin/deepexhaustive, or run `pip install -e .`"
    )


chainer: Any = _import_chainer()
F: Any = chainer.functions
L: Any = chainer.links
