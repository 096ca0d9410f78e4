"""Run tasks so that one that fails, or whose worker dies, costs no other."""

import logging
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, as_completed
from functools import partial
from typing import TypeVar

from threadpoolctl import threadpool_limits

from deepexhaustive.errors import Error, explain
from deepexhaustive.runtime.messages import StandardError

Task = TypeVar("Task")
Result = TypeVar("Result")

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# The limit on BLAS's threads holds for a whole process, so tasks in one take turns.
_one_task = threading.Lock()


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
            package.addHandler(StandardError())
        os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))  # for libraries yet to load
        with threadpool_limits(1):
            return attempt(function, task)
