"""Blocks as one HTML page that needs no other file, no script and no network."""

import re
from base64 import b64encode
from collections.abc import Sequence
from html import escape
from itertools import accumulate
from pathlib import Path

from reproduce.render.blocks import Block, Bullets, Code, Grid, Heading, Paragraph, Plot

STYLE = Path(__file__).with_name("style.css")
_VERDICTS = {"holds": "holds", "does not hold": "fails", "cannot tell": "open"}


def render(blocks: Sequence[Block]) -> str:
    """The first heading is the page's title, and those of level 2 make its menu."""
    title, *headings = (block for block in blocks if isinstance(block, Heading))
    links = [f'<a href="#{_anchor(h)}">{escape(h.text)}</a>' for h in headings if h.level == 2]
    lines = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title.text)}</title>",
        f"<style>\n{STYLE.read_text(encoding='utf-8')}</style>",
        f"<nav>{''.join(links)}</nav>",
        "<main>",
        *map(_block, blocks),
        "</main>\n</html>\n",
    ]
    return "\n".join(lines)


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f'<h{level} id="{_anchor(block)}">{escape(text)}</h{level}>'
        case Paragraph(text):
            return f"<p>{escape(text)}</p>"
        case Bullets(items):
            return f"<ul>{''.join(f'<li>{escape(item)}</li>' for item in items)}</ul>"
        case Code(text):
            return f"<pre>{escape(text)}</pre>"
        case Plot(name, caption, svg):
            source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
            image = f'<img src="{source}" alt="Plot: {name.replace("-", " ")}">'
            return f"<figure>{image}<figcaption>{escape(caption)}</figcaption></figure>"
        case Grid():
            return _grid(block)


def _grid(grid: Grid) -> str:
    group_starts = set(accumulate(size for _, size in grid.groups))

    def cell(tag: str, column: int, text: str) -> str:
        names = ["text" * (column in grid.left_aligned), "first" * (column in group_starts)]
        classes = " ".join(filter(None, [*names, _VERDICTS.get(text)]))
        return f'<{tag} class="{classes}">{escape(text)}</{tag}>'.replace(' class=""', "", 1)

    def row(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(cell(tag, i, text) for i, text in enumerate(cells))}</tr>"

    groups = "".join(f'<th colspan="{size}">{escape(name)}</th>' for name, size in grid.groups)
    head = f'<tr class="groups">{groups}</tr>' if groups else ""
    head += row("th", [label for _, label in grid.headers])
    body = "\n".join(row("td", cells) for cells in grid.rows)
    return f'<div class="grid"><table><thead>{head}</thead><tbody>\n{body}\n</tbody></table></div>'


def _anchor(heading: Heading) -> str:
    return re.sub(r"\W+", "-", heading.text.lower()).strip("-")
