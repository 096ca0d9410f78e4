"""Blocks as GitHub's Markdown. A plot is a link to `FIGURES/<name>.svg`."""

import re
from collections.abc import Iterable

from deepexhaustive.formats.display import visible
from deepexhaustive.reports.tables import Link, Table
from reproduce.render.blocks import Block, Bullets, CaptionedTable, Code, Heading, Paragraph, Plot

FIGURES = "figures"


def render(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {_escape(text)}"
        case Paragraph(text):
            return "".join(map(_escape, text))
        case Bullets(items):
            return "\n".join(f"- {''.join(map(_escape, item))}" for item in items)
        case Code(text):
            fence = "```" + max(re.findall("`+", text), key=len, default="")
            return f"{fence}text\n{text}\n{fence}"
        case Plot(_, name, caption):
            return f"![Plot: {name.replace('-', ' ')}]({FIGURES}/{name}.svg)\n\n{_escape(caption)}"
        case CaptionedTable(table):
            return _table(table)


def _table(table: Table) -> str:
    header = [f"{column.group} {column.label}".strip() for column in table.columns]
    rows = (header, *table.rows, *table.totals)
    # A no-break space keeps a mean and its deviation on one line.
    lines = [[_escape(cell).replace(" ± ", "\xa0±\xa0") for cell in row] for row in rows]
    lines.insert(1, [":--" if table.is_text(i) else "--:" for i in range(len(header))])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _escape(text: object) -> str:
    escaped = re.sub(r"([\\`*_\[\]<>|~$]|&(?=#?\w+;))", r"\\\1", visible(str(text)))
    return f"[{escaped}]({text.target})" if isinstance(text, Link) else escaped
