"""Fill in a long page's prose from a Jinja template, and write a page as HTML.

A template is well-formed HTML with only a few elements, which become the blocks of `render`.
`<section title>` makes a heading, `<p>` and `<li>` contain text and links, and `<pre>` contains
signatures. `<figure id>` contains a table or a plot, and then its caption. A float is written with
one decimal, and empty elements are left out.
"""

import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from functools import partial
from html import escape
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, fromstring

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from deepexhaustive.reports.tables import STYLE_SHEET, Link, Table
from deepexhaustive.runtime.display import visible
from reproduce.render import (
    Block,
    Bullets,
    CaptionedTable,
    Heading,
    Paragraph,
    Plot,
    Prose,
    Signatures,
    parts,
)

_TEMPLATES = Path(__file__).with_name("templates")
_STYLE_SHEETS = (STYLE_SHEET, _TEMPLATES / "report.css")


def fill(template: str, level: int = 2, **context: Any) -> list[Block]:
    """`level` is that of the outermost headings."""
    objects: list[Any] = []

    def written(value: Any) -> str:
        """Tables, plots and other pages' blocks stay objects, behind a placeholder."""
        if isinstance(value, Markup):
            return value
        if isinstance(value, Table | partial | list):
            objects.append(value)
            return Markup(f'<object number="{len(objects) - 1}"/>')
        return f"{value:.1f}" if isinstance(value, float) else visible(str(value))

    templates = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=written,
    )
    page = fromstring(f"<page>{templates.get_template(template).render(context)}</page>")
    return list(_blocks(page, level, objects))


def _blocks(parent: Element, level: int, objects: Sequence[Any]) -> Iterator[Block]:
    for element in parent:
        text = "".join(element.itertext())
        match element.tag:
            case "section":
                yield Heading(element.attrib["title"], level)
                yield from _blocks(element, level + 1, objects)
            case "p" if text.strip():
                yield Paragraph(_prose(element))
            case "ul" if len(element):
                yield Bullets([_prose(item) for item in element])
            case "pre":
                yield Signatures(list(filter(None, map(str.strip, text.split("\n")))))
            case "object":
                yield from objects[int(element.attrib["number"])]
            case "figure":
                content = objects[int(element[0].attrib["number"])]
                name, caption = element.attrib["id"], " ".join(text.split())
                if not isinstance(content, Table):
                    yield Plot(content, name, caption)
                elif content.rows:
                    yield CaptionedTable(content, name, caption)


def _prose(element: Element) -> Prose:
    def spaced(text: str | None) -> str:
        return re.sub(r"\s+", " ", text or "")

    pieces: list[Any] = [spaced(element.text).lstrip()]
    for link in element:
        pieces += [Link(spaced(link.text), link.attrib["href"]), spaced(link.tail)]
    return [*pieces[:-1], pieces[-1].rstrip()]


def html(blocks: Sequence[Block]) -> str:
    """One file that needs no script or network. The headings of level 2 make its menu."""
    title, *headings = (block for block in blocks if isinstance(block, Heading))
    lines = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title.text)}</title>",
        f"<style>\n{''.join(path.read_text(encoding='utf-8') for path in _STYLE_SHEETS)}</style>",
        f"<nav>{''.join(_link(heading) for heading in headings if heading.level == 2)}</nav>",
        "<main>",
        *map(_html_block, blocks),
        "</main>\n</html>\n",
    ]
    return "\n".join(lines)


def _html_block(block: Block) -> str:
    match block:
        case Heading(_, level):
            return f'<h{level} id="{block.anchor}">{_link(block)}</h{level}>'
        case Paragraph(text):
            return f"<p>{_html_text(text)}</p>"
        case Bullets(items):
            return f"<ul>{''.join(f'<li>{_html_text(item)}</li>' for item in items)}</ul>"
        case Signatures(lines):
            return "<pre>{}</pre>".format(escape("\n".join(map(visible, lines))))
        case Plot(draw, name, caption):
            narrow = f'<source media="screen and (max-width: 48rem)" srcset="{_url(draw(True))}">'
            wide = f'<img src="{_url(draw(False))}" alt="Plot: {name.replace("-", " ")}">'
            below = f"<figcaption>{escape(caption)}</figcaption>"
            return f'<figure id="{name}"><picture>{narrow}{wide}</picture>{below}</figure>'
        case CaptionedTable(table):
            return f'<div class="figures" id="{block.label}">{table.html()}</div>'


def _html_text(text: Prose) -> str:
    return "".join(escape(visible(p)) if isinstance(p, str) else p.__html__() for p in parts(text))


def _link(heading: Heading) -> str:
    return _html_text([Link(heading.text, f"#{heading.anchor}")])


def _url(svg: str) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
