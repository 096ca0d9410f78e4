"""The marks and the colours of mentions in a terminal."""

import zlib

from deepexhaustive.boxes import nest

__all__ = ["Palette", "nest"]


class Palette(dict[str, int]):
    """Gives each type one of `size` colours: the same in every run, unless it is already taken."""

    def __init__(self, size: int) -> None:
        self.size = size

    def __missing__(self, type_: str) -> int:
        wanted = zlib.crc32(type_.encode(errors="replace")) % self.size
        taken = set(self.values()) if len(self) < self.size else set()
        while wanted in taken:
            wanted = (wanted + 1) % self.size
        return self.setdefault(type_, wanted)
