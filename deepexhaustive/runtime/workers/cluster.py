"""The workers of a Dask scheduler. They must see the same files as this process."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import Any, TypeVar

from deepexhaustive.errors import Error

Result = TypeVar("Result")

log = logging.getLogger(__name__)

CONNECT_SECONDS = 10


@contextmanager
def connect(address: str) -> Iterator[Executor]:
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
    """A client made with a malformed address holds up the program's exit."""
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
