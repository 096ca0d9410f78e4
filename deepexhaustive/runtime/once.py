"""Do a thing once for all that share it, such as opening a large file or giving a warning."""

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
        """A worker is sent none of the results."""
        return Once, ()
