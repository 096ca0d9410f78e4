"""One page, without scripts or outside files, that shows mentions as boxes within boxes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from html import escape

from deepexhaustive.documents import Document, Mention
from deepexhaustive.formats.common.display import harmless, visible
from deepexhaustive.formats.common.nesting import Mark, Palette, as_boxes, nest

HUES = (210, 130, 45, 320, 265, 5, 175, 80, 25, 290)
_HEAD = """<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Mentions</title>
<style>
:root { color-scheme: light dark; font-family: system-ui, sans-serif }
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin: 2rem 0 .5rem; font-size: .85rem; opacity: .7; border-bottom: 1px solid #8886 }
h2, p { overflow-wrap: anywhere }
p { margin: 0; white-space: pre-wrap; line-height: 1.9 }
mark {
  padding: calc(1px + 3px * var(--height)) 3px;
  line-height: calc(1.9em + 6px * var(--height));
  border: 1px solid hsl(var(--hue) 55% 50%);
  border-radius: 5px;
  color: inherit;
  background: color-mix(in srgb, hsl(var(--hue) 85% 55%) 22%, Canvas);
}
mark::after {
  content: "\\a0" attr(data-type);
  font-size: .7em;
  font-weight: 700;
  white-space: nowrap;
  color: color-mix(in srgb, hsl(var(--hue) 85% 45%) 55%, CanvasText);
}
</style>
</head>
<body>
"""


def render(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    palette = Palette(len(HUES))
    yield _HEAD
    for document in documents:
        heading, body = escape(visible(document.id)), _marked_up(document, palette, left_out)
        yield f'<article>\n<h2>{heading}</h2>\n<p dir="auto">{body}</p>\n</article>\n'
    yield "</body>\n</html>\n"


def _marked_up(document: Document, palette: Palette, left_out: Counter[str]) -> str:
    def attributes(mark: Mark, height: int) -> str:
        type_ = escape(visible(mark.mention.type)) + "…" * mark.continues
        style = f"--hue:{HUES[palette[mark.mention.type]]};--height:{height}"
        return f'data-type="{type_}" title="{description(mark.mention)}" style="{style}"'

    return as_boxes(nest(document, left_out), lambda text: escape(harmless(text)), attributes)


def description(mention: Mention) -> str:
    """What a box says when it is pointed at, escaped."""
    score = "" if mention.score is None else f", score {mention.score:.2f}"
    return f"{escape(visible(mention.type))}, characters {mention.start} to {mention.end}{score}"
