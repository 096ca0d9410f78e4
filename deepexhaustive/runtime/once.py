"""Memoise calls within one command, so that a file is opened or a warning given only once."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Result = TypeVar("Result")


class Once:
    """`once(function, *arguments)` makes the call only the first time, and keeps its result."""

    def __init__(self) -> None:
        self._results: dict[tuple[Hashable, ...], Any] = {}

    def __call__(self, function: Callable[..., Result], *arguments: Hashable) -> Result:
        call = (function, *arguments)
        if call not in self._results:
            self._results[call] = function(*arguments)
        return self._results[call]

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """Pickle as an empty cache, so that no results are sent to a worker."""
        return Once, ()
