"""Worker processes on this machine, which fail one by one and never outlive their parent."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

Result = TypeVar("Result")


class Processes(ThreadPoolExecutor):
    """Each thread hands its calls to a process of its own, through a pipe.

    In Python's `ProcessPoolExecutor`, one killed process fails every task, and a killed parent
    leaves semaphores behind, with a warning.
    """

    def __init__(self, jobs: int) -> None:
        # Ctrl-C is the parent's to handle. A worker inherits its thread's blocked signals, so it
        # is deaf from its first instruction. Starting the tracker later would unblock them.
        resource_tracker.ensure_running()
        block_ctrl_c = partial(signal.pthread_sigmask, signal.SIG_BLOCK, {signal.SIGINT})
        super().__init__(jobs, initializer=block_ctrl_c)
        self._context = multiprocessing.get_context("spawn")
        self._lifeline, self._held_end = self._context.Pipe(duplex=False)
        self._pipes: dict[int, Connection] = {}
        self._workers: list[BaseProcess] = []

    def submit(self, fn: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        return super().submit(self._call, partial(fn, *args, **kwargs))

    def _call(self, call: Callable[[], Result]) -> Result:
        thread = threading.get_ident()
        if thread not in self._pipes:
            self._pipes[thread] = self._start_worker()
        try:
            self._pipes[thread].send(call)
            result, error = self._pipes[thread].recv()
        except (EOFError, OSError) as lost:
            self._pipes.pop(thread).close()
            raise BrokenExecutor("a worker process has ended") from lost
        if error:
            raise error
        return result

    def _start_worker(self) -> Connection:
        ours, theirs = self._context.Pipe()
        with theirs:
            worker = self._context.Process(target=_serve, args=(theirs, self._lifeline))
            worker.start()
        self._workers.append(worker)
        return ours

    def __exit__(self, *_: object) -> None:
        self.shutdown(wait=False, cancel_futures=True)
        self._held_end.close()
        self.shutdown()
        for worker in self._workers:
            worker.join()
        for pipe in (self._lifeline, *self._pipes.values()):
            pipe.close()


def _serve(pipe: Connection, lifeline: Connection) -> None:
    """Answer each call with (result, None) or (None, exception), until the parent has gone."""
    threading.Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()
    with suppress(ConnectionError):
        while True:
            try:
                pipe.send((pipe.recv()(), None))
            except Exception as error:
                pipe.send((None, error))


def _end_with_parent(lifeline: Connection) -> None:
    """The parent lets go of the lifeline when its work is over, and also when it is killed."""
    wait([lifeline])
    os._exit(1)
