"""Blocks as one HTML page that needs no other file, no script and no network."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from pathlib import Path

from deepexhaustive.reports import tables
from reproduce.render.blocks import (
    Block,
    Bullets,
    CaptionedTable,
    Code,
    Heading,
    Paragraph,
    Plot,
    Prose,
)

_STYLE_SHEETS = (tables.STYLE_SHEET, Path(__file__).with_name("style.css"))


def render(blocks: Sequence[Block]) -> str:
    """The first heading is the page's title, and those of level 2 make its menu."""
    title, *headings = (block for block in blocks if isinstance(block, Heading))
    lines = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title.text)}</title>",
        f"<style>\n{''.join(path.read_text(encoding='utf-8') for path in _STYLE_SHEETS)}</style>",
        f"<nav>{''.join(_link(heading) for heading in headings if heading.level == 2)}</nav>",
        "<main>",
        *map(_block, blocks),
        "</main>\n</html>\n",
    ]
    return "\n".join(lines)


def _block(block: Block) -> str:
    match block:
        case Heading(_, level):
            return f'<h{level} id="{block.anchor}">{_link(block)}</h{level}>'
        case Paragraph(text):
            return f"<p>{_prose(text)}</p>"
        case Bullets(items):
            return f"<ul>{''.join(f'<li>{_prose(item)}</li>' for item in items)}</ul>"
        case Code(text):
            return f"<pre>{escape(text)}</pre>"
        case Plot(draw, name, caption):
            narrow = f'<source media="screen and (max-width: 48rem)" srcset="{_url(draw(True))}">'
            wide = f'<img src="{_url(draw(False))}" alt="Plot: {name.replace("-", " ")}">'
            below = f"<figcaption>{escape(caption)}</figcaption>"
            return f'<figure id="{name}"><picture>{narrow}{wide}</picture>{below}</figure>'
        case CaptionedTable(table):
            return f'<div class="figures" id="{block.label}">{table.html()}</div>'


def _prose(text: Prose) -> str:
    return "".join(escape(part) if isinstance(part, str) else part.__html__() for part in text)


def _link(heading: Heading) -> str:
    return _prose([tables.Link(heading.text, f"#{heading.anchor}")])


def _url(svg: str) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
