"""Fill in a page's prose, which is a Jinja template in `templates/`, and cut it into blocks.

A template is well-formed HTML of a few elements. `<section title>` makes a heading. `<p>` and
`<li>` hold text and links, and `<pre>` holds signatures. `<figure id>` holds a table or a plot, and
then its caption. A float is written with one decimal, and whatever is empty is left out.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, fromstring

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from deepexhaustive.formats.display import visible
from deepexhaustive.reports.bootstrap import CONFIDENCE, FEWEST_PARTS, RESAMPLES
from deepexhaustive.reports.tables import Link, Table
from reproduce import published
from reproduce.analysis.claims import MARGIN
from reproduce.analysis.measures import FULL_MODEL, HEADLINE_ROW
from reproduce.analysis.table_specs import departures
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

_IN_EVERY_TEMPLATE = {
    "CONFIDENCE": CONFIDENCE,
    "FEWEST_PARTS": FEWEST_PARTS,
    "FULL_MODEL": FULL_MODEL,
    "HEADLINE": published.HEADLINE,
    "HEADLINE_ROW": HEADLINE_ROW,
    "MARGIN": MARGIN,
    "RESAMPLES": RESAMPLES,
    "TABLE1": published.TABLE1,
    "TABLE5": published.TABLE5,
    "departures": departures,
}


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
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=written,
    )
    templates.globals.update(_IN_EVERY_TEMPLATE)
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
                yield Code("\n".join(filter(None, map(str.strip, text.split("\n")))))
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

    parts: list[Any] = [spaced(element.text).lstrip()]
    for link in element:
        parts += [Link(spaced(link.text), link.attrib["href"]), spaced(link.tail)]
    return [*parts[:-1], parts[-1].rstrip()]
