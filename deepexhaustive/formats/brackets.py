"""Text with its mentions in brackets, for reading: [[IL-2]protein gene]DNA."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator

import click

from deepexhaustive.boxes import nest
from deepexhaustive.documents import Document
from deepexhaustive.formats.common.display import harmless, visible

_COLOURS = ("cyan", "green", "yellow", "magenta", "blue", "red")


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


def render(
    documents: Iterable[Document], left_out: Counter[str], coloured: bool = False
) -> Iterator[str]:
    """An ellipsis after a type says that the mention goes on in a later pair of brackets."""
    palette = Palette(len(_COLOURS))
    for document in documents:
        pieces = []
        for item in nest(document, left_out):
            if isinstance(item, str):
                pieces.append(harmless(item))
                continue
            type_ = item.mention.type
            mark = "[" if item.opens else f"]{visible(type_)}{'…' * item.continues}"
            colour = _COLOURS[palette[type_]]
            pieces.append(click.style(mark, colour, bold=True) if coloured else mark)
        yield "".join(pieces).removesuffix("\n") + "\n"
