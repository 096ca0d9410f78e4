"""Run tasks in local processes or on a Dask cluster. A failed task does not stop the others.

Use it so:

    with executor(jobs, scheduler) as pool:
        for task, result in outcomes(pool, function, tasks):
            ...  # the function's result, or an Error
"""

import logging
import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, as_completed
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import TypeVar

from threadpoolctl import threadpool_limits

from deepexhaustive.errors import Error, StandardErrorHandler, explain
from deepexhaustive.runtime.workers.cluster import connect
from deepexhaustive.runtime.workers.processes import Processes

Task = TypeVar("Task")
Result = TypeVar("Result")

_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# The limit on BLAS's threads holds for a whole process, so tasks in one take turns.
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
