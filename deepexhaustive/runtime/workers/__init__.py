"""Local processes or a Dask cluster, behind one `Executor`.

Use it so:

    with executor(jobs, scheduler) as pool:
        for task, result in outcomes(pool, function, tasks):
            ...  # the function's result, or an Error
"""

from concurrent.futures import Executor
from contextlib import AbstractContextManager

from deepexhaustive.runtime.devices import available_cores
from deepexhaustive.runtime.workers.cluster import connect
from deepexhaustive.runtime.workers.processes import Processes
from deepexhaustive.runtime.workers.tasks import attempt, outcomes

__all__ = ["attempt", "executor", "outcomes"]


def executor(jobs: int | None, scheduler: str | None = None) -> AbstractContextManager[Executor]:
    """The workers of a Dask scheduler, or else up to `jobs` processes (None: one for each core).

    A worker serves many tasks, so what a task keeps with `functools.cache` is loaded once.
    Leaving the block ends unfinished local tasks.
    """
    return connect(scheduler) if scheduler else Processes(jobs or available_cores())
