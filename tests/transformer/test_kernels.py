"""Each fused operation of a transformer against the stock one, in values and gradients."""

import numpy as np
import pytest

from deepexhaustive.framework import L, chainer
from deepexhaustive.kernels.adam import update_if_plain
from deepexhaustive.kernels.engine import FUSED
from deepexhaustive.model.engine import STOCK
from deepexhaustive.model.weights import seeded_chainer
from deepexhaustive.transformer.operations import dropout, operations_of
from deepexhaustive.transformer.products import HAS_FAST_INTEGERS

each_seed = pytest.mark.parametrize("seed", range(12))
stock, fused, integer = operations_of(STOCK), operations_of(FUSED), operations_of(FUSED, int16=True)


def variable(random, *shape, scale=1):
    return chainer.Variable(scale * random.standard_normal(shape, np.float32))


def results(operation, variables, engine, threads=1):
    for v in variables:
        v.cleargrad()
    with seeded_chainer(0), engine.threads(threads):
        y = operation(operations_of(engine))
        y.grad = np.random.default_rng(0).standard_normal(y.shape, np.float32)
        y.backward()
    return [y.array, *(v.grad for v in variables)]


def assert_agree(operation, *variables, tolerance=1e-5):
    """Also that three threads give the bits of one."""
    alone = results(operation, variables, FUSED)
    for found, expected in zip(alone, results(operation, variables, STOCK), strict=True):
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * abs(expected).max())
    for found, expected in zip(results(operation, variables, FUSED, 3), alone, strict=True):
        np.testing.assert_array_equal(found, expected)


@each_seed
def test_linear(seed):
    random = np.random.default_rng(seed)
    rows, inputs, outputs = random.integers(1, [40, 70, 250]) if seed else (2100, 3, 2100)
    x, link = variable(random, rows, inputs), L.Linear(int(inputs), int(outputs))
    link.W.array, link.b.array = (variable(random, *p.shape).array for p in (link.W, link.b))
    assert_agree(lambda each: each.linear(link, x), x, link.W, link.b)


@each_seed
def test_int16_is_within_its_rounding_of_float32_in_any_batch_and_on_any_threads(seed):
    random = np.random.default_rng(seed)
    rows, inputs, outputs = map(int, random.integers(1, [40, 70, 250]) if seed else (300, 3072, 70))
    x, link = variable(random, rows, inputs), L.Linear(inputs, outputs)
    link.W.array, link.b.array = (variable(random, *p.shape).array for p in (link.W, link.b))
    x.array *= 10 ** random.uniform(-3, 3, (rows, 1))
    found = integer.linear(link, x).array
    lengths = np.outer(np.linalg.norm(x.array, axis=1), np.linalg.norm(link.W.array, axis=1))
    assert (abs(found - link(x).array) <= 1e-4 * lengths + 1e-6).all()
    assert (
        not seed or inputs == 1 or (found == fused.linear(link, x).array).all() != HAS_FAST_INTEGERS
    )
    np.testing.assert_array_equal(integer.linear(link, x[-1:]).array, found[-1:])
    with FUSED.threads(3):
        np.testing.assert_array_equal(integer.linear(link, x).array, found)


def test_int16_does_not_overflow_on_the_worst_rows_and_keeps_nan():
    rows = np.float32(
        [np.ones(4096), -np.ones(4096), np.eye(4096)[0], -np.eye(4096)[0], np.zeros(4096)]
    )
    link = L.Linear(4096, len(rows), initialW=rows)
    found = integer.linear(link, chainer.Variable(rows)).array
    np.testing.assert_allclose(found, rows @ rows.T, rtol=2e-3)
    rows[0, 5] = np.nan
    assert np.isnan(integer.linear(link, chainer.Variable(rows)).array[0]).all()


@each_seed
def test_add_and_norm(seed):
    random = np.random.default_rng(seed)
    rows, width = random.integers([1, 3], [500, 90])
    x, residual = variable(random, rows, width), variable(random, rows, width)
    x.array += seed  # the mean must not swamp the variance
    link = L.LayerNormalization(eps=[1e-12, 0.1][seed % 2])
    link.gamma.array, link.beta.array = variable(random, 2, width).array
    assert_agree(lambda e: e.add_and_norm(link, x, residual), x, residual, link.gamma, link.beta)


def test_gelu_is_good_to_rounding_everywhere():
    x = chainer.Variable(np.linspace(-12, 12, 400 * 37, dtype=np.float32).reshape(400, 37))
    assert_agree(lambda each: each.gelu(x), x, tolerance=5e-7)
    extremes = chainer.Variable(np.array([[-1e30, -1e4, 0, 1e4, 1e30, np.nan]], np.float32))
    np.testing.assert_allclose(fused.gelu(extremes).array, stock.gelu(extremes).array, atol=1e-9)


@each_seed
def test_attention(seed):
    random = np.random.default_rng(seed)
    heads, size = random.integers(1, [5, 40])
    lengths = random.permutation([1, *random.integers(1, [10, 40, 70, 150])])
    offsets = np.cumsum([0, *lengths], dtype=np.int32)
    x = variable(random, offsets[-1], 3 * heads * size, scale=[1, 1, 6][seed % 3])
    assert_agree(lambda e: e.attend(x, offsets, int(heads), 0.3 * (seed % 2)), x, tolerance=5e-5)


def test_average_rows():
    x, groups = variable(np.random.default_rng(0), 7, 5), np.int32([-1, 0, 2, 2, -1, 1, 2])
    assert_agree(lambda each: each.average_rows(x, groups), x)
    expected = [x.array[1], x.array[5], x.array[[2, 3, 6]].mean(axis=0)]
    np.testing.assert_allclose(fused.average_rows(x, groups).array, expected, atol=1e-6)


def test_dropout_keeps_the_mean_and_is_off_outside_training():
    x = chainer.Variable(np.ones((999, 101), np.float32))
    with seeded_chainer(0):
        first, second = dropout(x, 0.2).array, dropout(x, 0.2).array
    assert set(np.unique(first)) == {0, 1.25}
    assert first.mean() == pytest.approx(1, abs=0.01)
    assert (first * second).mean() == pytest.approx(1, abs=0.01)
    with chainer.using_config("train", False):
        assert dropout(x, 0.2) is x


def test_an_edited_link_runs_its_own_code():
    class Doubled(L.Linear):
        def forward(self, x):
            return 2 * super().forward(x)

    x = variable(np.random.default_rng(0), 4, 3)
    for link in (Doubled(3, 2), L.Linear(3, 2, nobias=True), L.Linear(None, 2)):
        np.testing.assert_array_equal(fused.linear(link, x).array, link(x).array)


def test_sizes_that_do_not_fit_are_refused_before_a_kernel_runs():
    x = variable(np.random.default_rng(0), 4, 3)
    with pytest.raises(ValueError, match="cannot take"):
        fused.linear(L.Linear(5, 2), x)
    with pytest.raises(ValueError, match="cannot normalise"):
        fused.add_and_norm(L.LayerNormalization(3), x, x[:2])


def test_the_fused_adam_follows_each_parameters_own_rate():
    def steps(update):
        random, link = np.random.default_rng(0), L.Linear(3, 2, initialW=0)
        optimiser = chainer.optimizers.Adam(0.1).setup(link)
        optimiser.add_hook(chainer.optimizer_hooks.GradientClipping(1))
        for rate in (0, 0.001, 0.002):
            link.W.update_rule.hyperparam.alpha = rate
            link.W.grad, link.b.grad = variable(random, 2, 3).array, variable(random, 2).array
            assert update(optimiser) is not False
        return np.column_stack([link.W.array, link.b.array])

    np.testing.assert_allclose(steps(update_if_plain), steps(STOCK.update), rtol=1e-4)
