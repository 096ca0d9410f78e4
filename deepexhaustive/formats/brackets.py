"""Text with its mentions in brackets, for reading: [[IL-2]protein gene]DNA."""

from collections import Counter
from collections.abc import Iterable, Iterator

import click

from deepexhaustive.documents import Document
from deepexhaustive.formats.common.display import harmless, visible
from deepexhaustive.formats.common.nesting import Palette, nest

_COLOURS = ("cyan", "green", "yellow", "magenta", "blue", "red")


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
