"""Split work among threads so that the result is bit-identical for any number of them.

Either the work is always split into the same two halves, or its items are independent.
"""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")


class _Local(threading.local):
    threads = 1
    helpers: ThreadPoolExecutor | None = None


_local = _Local()


class _SerialBlas:
    """Limits BLAS to one thread while any caller, from any thread, is inside."""

    def __init__(self) -> None:
        self.libraries = ThreadpoolController().select(user_api="blas")
        self.usual_threads = min((info["num_threads"] for info in self.libraries.info()), default=2)
        self.lock, self.callers = threading.Lock(), 0

    def __enter__(self) -> None:
        with self.lock:
            if not self.callers:
                self.limit = self.libraries.limit(limits=1)
            self.callers += 1

    def __exit__(self, *exception: object) -> None:
        with self.lock:
            self.callers -= 1
            if not self.callers:
                self.limit.restore_original_limits()


_serial_blas = cache(_SerialBlas)


@contextmanager
def use_threads(count: int | None) -> Iterator[None]:
    """Compute with that many threads, of which `both` takes at most two."""
    blas, outer = _serial_blas(), (_local.threads, _local.helpers)
    with blas, ExitStack() as stack:
        _local.threads = count = count or blas.usual_threads
        _local.helpers = stack.enter_context(ThreadPoolExecutor(count - 1)) if count > 1 else None
        try:
            yield
        finally:
            _local.threads, _local.helpers = outer


def both(work: Callable[[int], T]) -> tuple[T, T]:
    """`work(0)` and `work(1)`, side by side if there is a second thread."""
    if _local.helpers is None:
        return work(0), work(1)
    second = _local.helpers.submit(work, 1)
    return work(0), second.result()


def in_parallel(work: Callable[[slice], object], items: int, fewest: int) -> None:
    """Give each thread a slice of the items, if that has at least `fewest`."""
    if _local.helpers is None:
        work(slice(0, items))
        return
    count = max(1, min(_local.threads, items // fewest))
    shares = [slice(k * items // count, (k + 1) * items // count) for k in range(count)]
    others = [_local.helpers.submit(work, share) for share in shares[1:]]
    work(shares[0])
    for other in others:
        other.result()
