"""A score's signature, as in sacreBLEU: one line with all that it depends on."""

from collections.abc import Iterable

from deepexhaustive import __version__


class Signature:
    """Named parts in order, and then the package's version: `data:GENIA#1f|seeds:1,2|version:1.0`.

    A part is a value, or several values, of which each distinct one is listed once. A part that
    is None is left out.
    """

    def __init__(self, **parts: object) -> None:
        self.parts = {name: _written(value) for name, value in parts.items() if value is not None}

    def __str__(self) -> str:
        parts = self.parts | {"version": __version__}
        return "|".join(f"{name}:{value}" for name, value in parts.items())


def _written(value: object) -> str:
    if isinstance(value, str) or not isinstance(value, Iterable):
        return str(value)
    return ",".join(dict.fromkeys(map(str, value))) or "none"
