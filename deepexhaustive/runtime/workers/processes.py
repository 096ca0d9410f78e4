"""Worker processes on this machine, which fail one by one and never outlive their parent."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

Result = TypeVar("Result")


class Processes(ThreadPoolExecutor):
    """A pool of one process for each thread, because a killed process breaks its whole pool."""

    def __init__(self, jobs: int) -> None:
        super().__init__(jobs)
        self._context = multiprocessing.get_context("spawn")
        self._lifeline, self._held_end = self._context.Pipe(duplex=False)
        self._pools: dict[int, ProcessPoolExecutor] = {}

    def submit(self, fn: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        return super().submit(self._call, partial(fn, *args, **kwargs))

    def _call(self, call: Callable[[], Result]) -> Result:
        thread = threading.get_ident()
        if thread not in self._pools:
            self._pools[thread] = ProcessPoolExecutor(1, self._context, _watch, (self._lifeline,))
        try:
            return self._pools[thread].submit(call).result()
        except BrokenProcessPool:
            self._pools.pop(thread).shutdown()
            raise

    def __exit__(self, *_: object) -> None:
        self.shutdown(wait=False, cancel_futures=True)
        self._held_end.close()
        self.shutdown()
        for pool in self._pools.values():
            pool.shutdown()
        self._lifeline.close()


def _watch(lifeline: Connection) -> None:
    """End this worker when the parent lets go of the pipe, as it also does when it is killed."""

    def end_with_parent() -> None:
        wait([lifeline])
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=end_with_parent, daemon=True).start()
