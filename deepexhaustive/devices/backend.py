"""Choose the engine and the device that run a network, and bound its memory on a GPU."""

from collections import defaultdict
from typing import Any

from deepexhaustive.errors import Error
from deepexhaustive.framework import chainer
from deepexhaustive.model.engine import STOCK, Engine

FIRST_CEILING = 64 << 20  # bytes
HEADROOM = 1.25


def choose_engine(name: str | None) -> Engine:
    """The fused engine, unless `name` is "stock"."""
    if name == "stock":
        return STOCK
    if name not in (None, "fused"):
        raise Error(f"no engine is called {name!r}; choose fused or stock")
    from deepexhaustive.kernels.engine import FUSED

    return FUSED


def use_device(device: str) -> chainer.backend.Device:
    """Make "cpu" or "gpu:N" this thread's device, and return Chainer's object for it.

    It stays so. Going back to the card that was current before would open card 0.
    """
    chosen = chainer.get_device("@numpy" if device == "cpu" else device.replace("gpu", "@cupy"))
    chosen.use()
    if isinstance(chosen, chainer.backend.GpuDevice):
        bound_pool(chosen.xp)
    return chosen


class BoundedPool:
    """An allocator that gives a pool's idle blocks back to the card when the pool passes a ceiling.

    Batches differ in size, so a pool left alone fills with blocks that are a little too small.
    Giving them back makes the card wait, so the ceiling rises to stay above what has to be kept.
    """

    def __init__(self, pool: Any) -> None:
        self.pool = pool
        self.ceilings: dict[int, float] = defaultdict(lambda: FIRST_CEILING)  # by card

    def __call__(self, size: int) -> Any:
        memory = self.pool.malloc(_rounded(size))
        card = memory.device_id
        if self.pool.total_bytes() > self.ceilings[card]:
            self.pool.free_all_blocks()
            self.ceilings[card] = max(self.ceilings[card], HEADROOM * self.pool.total_bytes())
        return memory


def bound_pool(cupy: Any) -> None:
    """Bound CuPy's own pool from now on. An allocator that the program has chosen stays."""
    pool = cupy.get_default_memory_pool()
    if cupy.cuda.get_allocator() == pool.malloc:
        cupy.cuda.set_allocator(BoundedPool(pool))


def _rounded(size: int) -> int:
    """Up by at most an eighth, so that a block also fits the next batch."""
    step = 1 << max(0, size.bit_length() - 4)
    return -(-size // step) * step
