"""Blocks as GitHub's Markdown. A plot is a link to `FIGURES/<name>.svg`."""

import re
from collections.abc import Iterable

from reproduce.render.blocks import Block, Bullets, Code, Grid, Heading, Paragraph, Plot

FIGURES = "figures"


def render(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {_escape(text)}"
        case Paragraph(text):
            return _escape(text)
        case Bullets(items):
            return "\n".join(f"- {_escape(item)}" for item in items)
        case Code(text):
            fence = "```" + max(re.findall("`+", text), key=len, default="")
            return f"{fence}text\n{text}\n{fence}"
        case Plot(name, caption):
            return f"![Plot: {name.replace('-', ' ')}]({FIGURES}/{name}.svg)\n\n{_escape(caption)}"
        case Grid():
            return _grid(block)


def _grid(grid: Grid) -> str:
    header = [" ".join(parts).strip() for parts in grid.headers]
    # A no-break space keeps a mean and its deviation on one line.
    lines = [[_escape(c).replace(" ± ", "\xa0±\xa0") for c in row] for row in (header, *grid.rows)]
    lines.insert(1, [":--" if i in grid.left_aligned else "--:" for i in range(len(header))])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _escape(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|~$]|&(?=#?\w+;))", r"\\\1", " ".join(text.split()))
