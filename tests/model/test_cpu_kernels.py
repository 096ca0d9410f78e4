import os
import subprocess
import sys

import numpy as np
import pytest

from deepexhaustive.kernels.cpu.compiling import inlined
from deepexhaustive.kernels.cpu.lanes import LANES, load, store
from deepexhaustive.kernels.cpu.lstm import tanh
from deepexhaustive.kernels.cpu.product import multiply, to_panels


@pytest.mark.parametrize("seed", range(40))
def test_the_product_is_numpys_and_writes_nothing_else(seed):
    random = np.random.default_rng(seed)
    m, k, n = random.integers(1, [30, 50, 100])
    a, b = random.standard_normal((m, k), np.float32), random.standard_normal((k, n), np.float32)
    out = np.full((m + 2, n), 7, np.float32)
    multiply(out[1:-1], a, to_panels(b))
    np.testing.assert_allclose(out[1:-1], a @ b, atol=1e-4)
    assert (out[[0, -1]] == 7).all()


def test_tanh_is_good_to_rounding_and_keeps_nan():
    @inlined
    def apply(x):
        for k in range(0, len(x), LANES):
            store(x, (k,), tanh(load(x, (k,))))

    x = np.append(np.linspace(-20, 20, 100_001), [np.inf, -np.inf, np.nan]).astype(np.float32)
    expected = np.tanh(x.astype(np.float64))
    apply(x)
    np.testing.assert_allclose(x, expected, atol=5e-7)


@pytest.mark.skipif(sys.platform != "linux", reason="names the cache folder as Linux does")
def test_kernels_are_cached_when_their_folder_cannot_be_written(tmp_path):
    (tmp_path / "__pycache__").touch()  # a file in its place stops even root
    (tmp_path / "one.py").write_text(
        "from deepexhaustive.kernels.cpu.compiling import kernel\n"
        "@kernel\ndef one(): return 1\n"
        "one(); print(sum(one.stats.cache_hits.values()))\n"
    )
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache")}
    environment.pop("NUMBA_CACHE_DIR", None)
    command = [sys.executable, tmp_path / "one.py"]
    assert [int(subprocess.check_output(command, env=environment)) for _ in range(2)] == [0, 1]
