"""Write text with its mentions highlighted: in brackets for a terminal, or as boxes in HTML."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import click

from deepexhaustive import boxes
from deepexhaustive.boxes import Mark
from deepexhaustive.documents import Document
from deepexhaustive.runtime.display import harmless, visible


def brackets(
    documents: Iterable[Document], left_out: Counter[str], coloured: bool = False
) -> Iterator[str]:
    """An ellipsis after a type says that the mention goes on in a later pair of brackets."""
    for document in documents:
        pieces = []
        for item in boxes.nest(document, left_out):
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
    red, green, blue = (channel * 6 // 256 for channel in bytes.fromhex(boxes.colour(type_)[1:]))
    return 16 + 36 * red + 6 * green + blue


_HEAD = """<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; font-family: system-ui, sans-serif }
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin: 2rem 0 .5rem; font-size: .85rem; opacity: .7; border-bottom: 1px solid #8886 }
h2, p { overflow-wrap: anywhere }
p { margin: 0; white-space: pre-wrap; line-height: 1.9 }"""


def html(documents: Iterable[Document], left_out: Counter[str], title: str = "") -> Iterator[str]:
    """The default title is the first document's id, which for plain text is its file's name."""
    documents = iter(documents)
    first = list(islice(documents, 2))
    if first and not title:
        title = first[0].id if len(first) == 1 else f"{first[0].id}, …"
    title = boxes.html_text(title or "Mentions")
    yield f"{_HEAD}{boxes.STYLE}</style>\n<title>{title}</title>\n</head>\n<body>\n"
    for document in chain(first, documents):
        body = boxes.draw(document, _attributes, left_out)
        yield f"<article>\n<h2>{boxes.html_text(document.id)}</h2>\n{body}\n</article>\n"
    yield "</body>\n</html>\n"


def _attributes(mark: Mark, height: int) -> str:
    return f"{boxes.page_attributes(mark, height)} {boxes.tooltip(mark)}"
