"""Keep CuPy's pool of memory near what is in use, so that several jobs fit on a card."""

from collections import defaultdict
from typing import Any

FIRST_CEILING = 64 << 20  # bytes
HEADROOM = 1.25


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
