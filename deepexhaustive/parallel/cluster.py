"""The workers of a Dask scheduler. They must see the same files as this process."""

import logging
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from deepexhaustive.errors import Error

log = logging.getLogger(__name__)

CONNECT_SECONDS = 10


@contextmanager
def connect(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError as error:
        raise Error("--scheduler needs Dask: pip install 'deepexhaustive[cluster]'") from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Error(f"no Dask scheduler answers at {address}") from error
    with client:
        threads = client.nthreads().values()
        if not threads:
            log.warning("%s has no workers yet; waiting for some", address)
        elif max(threads) > 1:
            log.warning("a worker runs one task at a time; start workers with --nthreads 1")
        yield client.get_executor(pure=False)
