import shutil
import sys
from importlib import import_module
from pathlib import Path

import pytest

from deepexhaustive.devices import self_test, self_test_problem


@pytest.fixture
def cupy(monkeypatch, tmp_path):
    """A stand-in for CuPy on a machine with two cards, which have passed the self-test."""
    shutil.copy(Path(__file__).with_name("two_cards.py"), tmp_path / "cupy.py")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for name in ("cupy", "cupy.cuda"):
        monkeypatch.setitem(sys.modules, name, None)  # so that the stand-in is removed afterwards
        del sys.modules[name]
    module = import_module("cupy")
    module.configure()
    monkeypatch.setitem(self_test.PARTS, "lstm", lambda device: None)
    assert self_test_problem(0) is self_test_problem(1) is None
    return module
