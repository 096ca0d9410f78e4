"""Each GPU kernel against the CPU's, at sizes that fit neither a warp nor a block."""

import inspect
from copy import deepcopy

import numpy as np
import pytest

from deepexhaustive.kernels import cpu
from deepexhaustive.model.batches import Sequences


@pytest.fixture
def draw():
    random = np.random.default_rng(0)
    return lambda *shape: random.standard_normal(shape, np.float32)


def assert_close(found, expected):
    if isinstance(expected, tuple):
        for pair in zip(found, expected, strict=True):
            assert_close(*pair)
    else:
        found = np.asarray(found)
        assert (found.shape, found.dtype) == (expected.shape, np.float32)
        np.testing.assert_allclose(found, expected, atol=2e-5 * np.abs(expected).max(), rtol=0)


def assert_agree(gpu, name, *arguments):
    assert_close(getattr(gpu, name)(*arguments), getattr(cpu, name)(*arguments))


def offsets_of(lengths):
    return np.cumsum([0, *lengths], dtype=np.int32)


def region_offsets(lengths, limit):
    return offsets_of([min(left, limit) for n in lengths for left in range(n, 0, -1)])


def test_both_packages_offer_the_same_functions(on_host):
    def offered(package):
        return {f: list(inspect.signature(getattr(package, f)).parameters) for f in cpu.__all__}

    assert offered(on_host.package) == offered(cpu)


@pytest.mark.parametrize("size", [1, 37, 1030])
def test_rows(gpu, draw, size):
    rows = np.int32([4, -1, 0, 4, 2, 4, -1])
    assert_agree(gpu, "gather_rows", draw(5, size), rows)
    assert_agree(gpu, "scatter_rows", draw(len(rows), size), rows, 5)


def test_an_array_with_gaps_is_refused(gpu, draw):
    table = gpu.send(draw(4, 6))[:, ::2]
    with pytest.raises(ValueError, match="contiguous"):
        gpu.package.gather_rows(table, np.int32([1]))


@pytest.mark.parametrize(
    ("units", "lengths"), [(1, [1]), (7, [3, 1, 40, 2]), (33, [1, 1, 5]), (260, [2, 3])]
)
def test_bilstm(gpu, draw, units, lengths):
    items = np.random.default_rng(1).integers(5, size=sum(lengths), dtype=np.int32)
    weights = draw(2, 4 * units, 3), draw(2, 4 * units, units) / units**0.5, draw(2, 4 * units)
    arguments = (draw(6, 3), Sequences(items, offsets_of(lengths)), *weights)
    expected, cpu_memory = cpu.bilstm(*arguments, True)
    found, memory = gpu.bilstm(*arguments, True)
    assert_close(found, expected)
    assert_close(gpu.bilstm(*arguments, False)[0], expected)
    g = draw(*expected.shape)
    assert_close(gpu.bilstm_backward(memory, g), cpu.bilstm_backward(cpu_memory, g))


REGIONS = pytest.mark.parametrize(
    ("size", "labels", "lengths", "limit"),
    [(1, 1, [1], 1), (261, 6, [4, 1, 12], 10), (3, 40, [2, 103], 100)],
)


@pytest.fixture
def small_slabs(gpu, monkeypatch):
    """Slabs then end within sentences."""
    monkeypatch.setattr(gpu.package, "SLAB_REGIONS", 130)


@REGIONS
@pytest.mark.parametrize(("boundary", "inside"), [(True, True), (True, False), (False, True)])
def test_region_scores(gpu, small_slabs, draw, size, labels, lengths, limit, boundary, inside):
    offsets = region_offsets(lengths, limit)
    h, w = draw(sum(lengths), size), draw(labels, (2 * boundary + inside) * size)
    arguments = (h, w, offsets, boundary, inside)
    assert_agree(gpu, "region_scores", *arguments, draw(labels))
    assert_agree(gpu, "region_scores_backward", *arguments, draw(offsets[-1], labels))


@REGIONS
def test_hidden_scores(gpu, small_slabs, draw, size, labels, lengths, limit):
    offsets = region_offsets(lengths, limit)
    arguments = (draw(sum(lengths), 3 * size), draw(limit, size), draw(labels, size), offsets)
    assert_agree(gpu, "hidden_scores", *arguments, draw(labels))
    assert_agree(gpu, "hidden_scores_backward", *arguments, draw(offsets[-1], labels))


@pytest.mark.parametrize(("regions", "labels", "spread"), [(1, 2, 1), (257, 6, 1), (9, 40, 500)])
def test_cross_entropy(gpu, draw, regions, labels, spread):
    targets = np.abs(draw(regions, labels))
    targets /= targets.sum(axis=1, keepdims=True)
    assert_agree(gpu, "cross_entropy", spread * draw(regions, labels), targets, 0.3)


@pytest.mark.parametrize("threshold", [5, 1e6])
def test_clipped_adam(gpu, draw, monkeypatch, threshold):
    monkeypatch.setattr(gpu.package, "MOST_BLOCKS", 3)
    shapes = [(1,), (256,), (257,), (41, 50)]
    expected = [(draw(*s), draw(*s), draw(*s) / 100, draw(*s) ** 2 / 1e4) for s in shapes]
    found = deepcopy(expected)
    rates = [0.1, 0.02, 0.3, 0.1]
    cpu.clipped_adam(expected, threshold, rates, 0.9, 0.999, 1e-3)
    gpu.clipped_adam(found, threshold, rates, 0.9, 0.999, 1e-3)
    assert_close(tuple(found), tuple(expected))


def test_a_nan_reaches_the_loss(gpu, draw):
    h, offsets = draw(3, 2), region_offsets([3], 2)
    h[1, 0] = np.nan
    scores = gpu.region_scores(h, draw(2, 6), offsets, True, True, draw(2))
    assert np.isnan(gpu.cross_entropy(scores, np.full_like(scores, 0.5), 1.0)[0])
