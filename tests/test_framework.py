"""Each test imports in a new process, since an import happens once."""

import shutil
import subprocess
import sys
from pathlib import Path

import deepexhaustive

PACKAGE = Path(deepexhaustive.__file__).parent


def run(program, folder=PACKAGE.parent):
    command = [sys.executable, "-W", "error", "-c", program]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_chainer_works_quietly_and_no_stand_in_is_left():
    result = run("""
import os, sys, numpy
before = dict(os.environ), list(sys.path), hasattr(numpy, "sctypes")
from deepexhaustive.framework import F, L
assert before == (dict(os.environ), sys.path, hasattr(numpy, "sctypes"))
assert "chainer._environment_check" not in sys.modules
import scipy.linalg, PIL.Image

link = L.Linear(2, 1)
link.cleargrads()
F.sum(link(numpy.float32([[3, 4]]))).backward()
print(link.W.grad.tolist())
""")
    assert (result.stdout, result.stderr) == ("[[3.0, 4.0]]\n", "")


def test_what_was_imported_before_stays():
    result = run("""
import sys, scipy
import deepexhaustive.framework
print(sys.modules["scipy"] is scipy)
""")
    assert result.stdout == "True\n"


def test_the_private_copy_comes_first(tmp_path):
    private = tmp_path / "deepexhaustive" / "_vendor"
    private.mkdir(parents=True)
    (private / "chainer.py").write_text("functions = links = 'private'")
    for name in ("__init__.py", "errors.py", "framework.py"):
        shutil.copy(PACKAGE / name, private.parent)
    assert run("from deepexhaustive.framework import F; print(F)", tmp_path).stdout == "private\n"


def test_without_chainer_the_error_gives_the_fix():
    result = run("import sys; sys.modules['chainer'] = None; import deepexhaustive.framework")
    last = result.stderr.splitlines()[-1]
    assert last.startswith("deepexhaustive.errors.Error: Chainer is not installed")
    assert all(part in last for part in (str(PACKAGE.parent), "`make setup`", "`pip install -e .`"))
