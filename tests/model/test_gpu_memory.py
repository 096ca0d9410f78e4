"""The bound on CuPy's pool, over a pool that needs no card."""

import weakref
from types import SimpleNamespace

import numpy as np
import pytest

from deepexhaustive.devices.backend import BoundedPool, bound_pool


class Block:
    device_id = 0


class Pool:
    """Like CuPy's, it reuses the smallest idle block that fits, and otherwise grows."""

    def __init__(self):
        self.idle, self.total, self.emptied = [], 0, 0

    def malloc(self, size):
        if fitting := [idle for idle in self.idle if idle >= size]:
            self.idle.remove(size := min(fitting))
        else:
            self.total += size
        block = Block()
        block.size = size
        weakref.finalize(block, self.idle.append, size)
        return block

    def total_bytes(self):
        return self.total

    def free_all_blocks(self):
        self.total -= sum(self.idle)
        self.idle.clear()
        self.emptied += 1


def run_batches(pool, allocate, seed):
    """The most that the pool holds between batches, over the most that one of them needs."""
    held, needed = 0, 0
    for tokens in np.random.default_rng(seed).normal(2600, 300, 500).astype(int).tolist():
        sizes = [tokens * width for width in (4, 1600, 6400, 48_000, 48_000)]
        blocks = list(map(allocate, sizes))
        assert all(block.size >= size for block, size in zip(blocks, sizes, strict=True))
        del blocks
        held, needed = max(held, pool.total), max(needed, sum(sizes))
    return held / needed


@pytest.mark.parametrize("seed", range(3))
def test_the_pool_stays_near_what_is_needed_and_is_seldom_emptied(seed):
    left_alone, bounded = Pool(), Pool()
    assert run_batches(left_alone, left_alone.malloc, seed) > 2
    assert run_batches(bounded, BoundedPool(bounded), seed) < 1.5
    assert bounded.emptied < 20


def test_only_cupys_own_allocator_is_replaced_and_only_once():
    pool, own = Pool(), Pool().malloc
    chosen = [pool.malloc]
    cuda = SimpleNamespace(get_allocator=lambda: chosen[-1], set_allocator=chosen.append)
    cupy = SimpleNamespace(cuda=cuda, get_default_memory_pool=lambda: pool)
    bound_pool(cupy)
    bound_pool(cupy)
    assert [type(allocator) for allocator in chosen[1:]] == [BoundedPool]
    chosen.append(own)
    bound_pool(cupy)
    assert chosen[-1] is own
