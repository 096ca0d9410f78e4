"""Run tasks in local processes or on a Dask cluster. A failed task does not stop the others.

with executor(jobs, scheduler) as pool:
    for task, result in outcomes(pool, function, tasks):
        ...  # the function's result, or an Error
"""

import logging
import math
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from deepexhaustive.errors import Error, StandardErrorHandler, explain

Task = TypeVar("Task")
Result = TypeVar("Result")

_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# The limit on BLAS's threads applies to a whole process, so tasks in one take turns.
_one_task = threading.Lock()


def available_cores() -> int:
    """The cores that this process may use, within a scheduler's or a container's limits."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    try:
        quota, period = map(int, _CPU_QUOTA.read_text().split())
    except (OSError, ValueError):  # no control groups, or a quota of "max"
        return cores or 1
    return min(cores or 1, math.ceil(quota / period))


def executor(jobs: int | None, scheduler: str | None = None) -> AbstractContextManager[Executor]:
    """The workers of a Dask scheduler, or else up to `jobs` processes (None: one for each core).

    A worker serves many tasks, so what a task keeps with `functools.cache` is loaded once.
    Leaving the block ends unfinished local tasks.
    """
    return connect(scheduler) if scheduler else Processes(jobs or available_cores())


def outcomes(
    pool: Executor, function: Callable[[Task], Result], tasks: Iterable[Task]
) -> Iterator[tuple[Task, Result | Error]]:
    """Yield each task once, as it ends, with its result or with the Error that stopped it.

    A task whose worker died is tried once more, alone: another task may have been the cause.
    So `function` must be safe to repeat. It must also be importable, and paths absolute.
    """
    futures = {pool.submit(partial(_work, function, task)): task for task in tasks}
    lost = []
    for future in as_completed(futures):
        if future.cancelled() or future.exception():
            lost.append(futures[future])
        else:
            yield futures[future], future.result()
    for task in lost:
        try:
            result = pool.submit(partial(_work, function, task)).result()
        except Error as error:
            result = error
        except Exception as error:
            result = Error(f"its worker was killed or lost, twice ({type(error).__name__})")
        yield task, result


def attempt(function: Callable[[Task], Result], task: Task) -> Result | Error:
    """Call `function` in this process, and return what goes wrong as a one-line Error."""
    try:
        return function(task)
    except Exception as error:
        return Error(explain(error) or " ".join(f"{type(error).__name__}: {error}".split()))


def _work(function: Callable[[Task], Result], task: Task) -> Result | Error:
    with _one_task:
        package = logging.getLogger("deepexhaustive")
        package.setLevel(logging.INFO)
        if not package.hasHandlers():
            package.addHandler(StandardErrorHandler())
        os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))  # for libraries yet to load
        with threadpool_limits(1):
            return attempt(function, task)


class Processes(ThreadPoolExecutor):
    """Worker processes on this machine, which fail one by one and never outlive their parent.

    Each thread hands its calls to a process of its own, through a pipe.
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


log = logging.getLogger(__name__)

CONNECT_SECONDS = 10


@contextmanager
def connect(address: str) -> Iterator[Executor]:
    """The workers of a Dask scheduler. They must see the same files as this process."""
    try:
        from distributed import Client
    except ImportError as error:
        raise Error("--scheduler needs Dask: pip install 'dask[distributed]'") from error
    _check_form(address)
    # Dask logs a traceback for what we report in one line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise Error(f"no Dask scheduler answers at {address}") from error
    with client:
        threads = client.nthreads().values()
        if not threads:
            log.warning("%s has no workers yet; waiting for some", address)
        elif max(threads) > 1:
            log.warning("a worker runs one task at a time; start workers with --nthreads 1")
        yield _Workers(client)


def _check_form(address: str) -> None:
    """A client made with a malformed address delays the program's exit."""
    from distributed.comm import get_address_host_port

    try:
        _, port = get_address_host_port(address)
    except ValueError:
        port = 0
    if not 0 < port < 2**16:
        raise Error(f"{address} is not a scheduler's address, which reads tcp://HOST:PORT")


class _Workers(Executor):
    """Dask's own executor would wait for ever on a task submitted after the scheduler has gone."""

    def __init__(self, client: Any) -> None:
        self._client, self._pool = client, client.get_executor(pure=False)

    def submit(self, fn: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        if self._client.status != "running":
            raise Error("the connection to the Dask scheduler was lost")
        return self._pool.submit(fn, *args, **kwargs)
