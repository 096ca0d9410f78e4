"""One page, without scripts or outside files, that shows mentions as boxes within boxes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from deepexhaustive.boxes import STYLE, Mark, draw, html_text, page_attributes, tooltip
from deepexhaustive.documents import Document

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


def title_of(inputs: Sequence[str | Path]) -> str:
    """The first input's name. Standard input has none."""
    name = Path(inputs[0]).absolute().name
    return "" if name == "-" else name + ", …" * (len(inputs) > 1)


def render(documents: Iterable[Document], left_out: Counter[str], title: str = "") -> Iterator[str]:
    """The default title is the first document's id, which for plain text is its file's name."""
    documents = iter(documents)
    first = list(islice(documents, 2))
    title = title or (first and first[0].id + ", …" * (len(first) - 1)) or "Mentions"
    yield f"{_HEAD}{STYLE}</style>\n<title>{html_text(title)}</title>\n</head>\n<body>\n"
    for document in chain(first, documents):
        body = draw(document, _attributes, left_out)
        yield f"<article>\n<h2>{html_text(document.id)}</h2>\n{body}\n</article>\n"
    yield "</body>\n</html>\n"


def _attributes(mark: Mark, height: int) -> str:
    return f"{page_attributes(mark, height)} {tooltip(mark)}"
