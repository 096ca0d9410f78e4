"""Whole steps through the fused nodes, with the GPU's kernels running on the host."""

from itertools import combinations

import numpy as np
import pytest

from deepexhaustive.kernels import adam, nodes
from deepexhaustive.model.weights import get_weights
from tests.gpu.jobs import TUNED, assert_same, each_variant, first_step, start, tiny_job


@pytest.fixture
def gpu_kernels(on_host, monkeypatch, caplog):
    for module in (adam, nodes):
        monkeypatch.setattr(module, "kernels_for", lambda _: on_host)
    yield
    assert not caplog.get_records("call"), "a kernel was turned down"


@each_variant
def test_a_step_equals_the_stock_engines(gpu_kernels, changes):
    job = tiny_job(**changes)
    assert_same(first_step(job, "fused", "cpu"), first_step(job, "stock", "cpu"))


def test_several_steps_give_the_stock_engines_weights(gpu_kernels):
    weights = []
    for engine in ("fused", "stock"):
        trainer, batch, targets = start(tiny_job(learning_rate=0.02), engine, "cpu")
        for _ in range(3):
            trainer.step(batch, targets)
        weights.append(get_weights(trainer.network))
    assert_same(*weights, tolerance=1e-3)


def test_gradients_are_contiguous_and_separate(gpu_kernels):
    trainer, batch, targets = start(tiny_job(**TUNED), "fused", "cpu")
    trainer.step(batch, targets)
    gradients = [parameter.grad for parameter in trainer.parameters.values()]
    assert all(gradient.flags.c_contiguous for gradient in gradients)
    assert not any(np.shares_memory(*pair) for pair in combinations(gradients, 2))
