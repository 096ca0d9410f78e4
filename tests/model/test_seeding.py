"""The seed reaches CuPy's generators. `tests/gpu` checks that a card then draws alike."""

import os
import sys
from types import SimpleNamespace

import pytest

from deepexhaustive.model.weights import seeded_chainer


@pytest.mark.parametrize("users_seed", [None, "7"])
def test_cupy_gets_new_generators_for_a_time(monkeypatch, users_seed):
    cupy = SimpleNamespace(_random_states={0: "the user's"})
    monkeypatch.setitem(sys.modules, "cupy.random._generator", cupy)
    monkeypatch.setattr(os, "environ", {"CUPY_SEED": users_seed} if users_seed else {})
    with seeded_chainer(1, 2):
        assert cupy._random_states == {}
        cupy._random_states[0], first = "the epoch's", os.environ["CUPY_SEED"]
        with seeded_chainer(1, 3):
            assert os.environ["CUPY_SEED"] != first
        assert (cupy._random_states, os.environ["CUPY_SEED"]) == ({0: "the epoch's"}, first)
    assert (cupy._random_states, os.environ.get("CUPY_SEED")) == ({0: "the user's"}, users_seed)
