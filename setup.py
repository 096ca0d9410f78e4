"""Add to the built package what pyproject.toml cannot: Chainer, and the recorded experiments."""

import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).parent


def bundle_chainer(target: Path) -> None:
    """Install Chainer where deepexhaustive.framework looks for it.

    It cannot be a dependency: pip would build it with the newest setuptools, which fails.
    """
    shutil.rmtree(target, ignore_errors=True)
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation"]
    requirements = ROOT / "requirements" / "chainer.txt"
    subprocess.run([*pip, "--no-compile", "--target", target, "-r", requirements], check=True)
    for unused in ("chainermn", "onnx_chainer"):
        shutil.rmtree(target / unused)


def bundle_experiments(target: Path) -> None:
    """Copy the experiments' settings and records, but no script, to where `reproduce` looks."""
    scripts = shutil.ignore_patterns("*.py", "__pycache__", "benchmark")
    shutil.copytree(ROOT / "experiments", target, ignore=scripts)


class BuildWithBundles(build_py):
    def run(self) -> None:
        for package in ("deepexhaustive", "reproduce"):  # an earlier build's files would stay
            shutil.rmtree(Path(self.build_lib, package), ignore_errors=True)
        super().run()
        if not self.editable_mode:
            bundle_chainer(Path(self.build_lib, "deepexhaustive", "_vendor"))
            bundle_experiments(Path(self.build_lib, "reproduce", "experiments"))
        elif find_spec("chainer") is None:
            bundle_chainer(ROOT / "deepexhaustive" / "_vendor")


if sys.version_info >= (3, 14):  # uv ignores the upper bound in pyproject.toml
    sys.exit("deepexhaustive needs Python 3.11, 3.12 or 3.13: gensim has no wheel for a later one")

setup(cmdclass={"build_py": BuildWithBundles})
