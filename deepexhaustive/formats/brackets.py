"""Text with its mentions in brackets, for reading: [[IL-2]protein gene]DNA."""

from collections import Counter
from collections.abc import Iterable, Iterator

import click

from deepexhaustive.boxes import colour, nest
from deepexhaustive.documents import Document
from deepexhaustive.formats.display import harmless, visible


def render(
    documents: Iterable[Document], left_out: Counter[str], coloured: bool = False
) -> Iterator[str]:
    """An ellipsis after a type says that the mention goes on in a later pair of brackets."""
    for document in documents:
        pieces = []
        for item in nest(document, left_out):
            if isinstance(item, str):
                pieces.append(harmless(item))
                continue
            type_ = item.mention.type
            mark = "[" if item.opens else f"]{visible(type_)}{'…' * item.continues}"
            pieces.append(
                click.style(mark, _terminal_colour(type_), bold=True) if coloured else mark
            )
        yield "".join(pieces).removesuffix("\n") + "\n"


def _terminal_colour(type_: str) -> int:
    """The pages' colour in the cube of 6 x 6 x 6, which more terminals have than true colour."""
    red, green, blue = (channel * 6 // 256 for channel in bytes.fromhex(colour(type_)[1:]))
    return 16 + 36 * red + 6 * green + blue
