"""Work is always cut into the same two halves, so one thread and two give the same bits."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")

_local = threading.local()


class _SerialBlas:
    """Holds BLAS to one thread while any caller, from any thread, is inside."""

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
    """Compute with one thread or, for any higher count, two."""
    blas, outer = _serial_blas(), getattr(_local, "helper", None)
    with blas, ExitStack() as stack:
        alone = (count or blas.usual_threads) == 1
        _local.helper = None if alone else stack.enter_context(ThreadPoolExecutor(1))
        try:
            yield
        finally:
            _local.helper = outer


def both(work: Callable[[int], T]) -> tuple[T, T]:
    """`work(0)` and `work(1)`, side by side if there is a second thread."""
    helper = getattr(_local, "helper", None)
    if helper is None:
        return work(0), work(1)
    second = helper.submit(work, 1)
    return work(0), second.result()
