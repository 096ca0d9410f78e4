"""Blocks as text for a terminal or a pipe. Nothing is cut short to make it fit."""

import re
import sys
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from reproduce.render.blocks import Block, Bullets, Code, Grid, Heading, Paragraph

WIDTH = 80
NARROWEST_NAMES = 24  # the first column is wrapped to no less than this
GAP = "  "


def render(blocks: Iterable[Block]) -> str:
    """Prose takes at most `WIDTH` columns. Grids may use all of a terminal that is wider."""
    console = Console(file=sys.stdout, markup=False, highlight=False, emoji=False)
    room = console.width if sys.stdout.isatty() else WIDTH
    console.size = (min(room, WIDTH), console.height)
    parts = []
    for block in blocks:
        with console.capture() as captured:
            _print(block, console, room)
        parts.append("\n".join(line.rstrip() for line in captured.get().splitlines()))
    return "\n\n".join(filter(None, parts)) + "\n"


def _print(block: Block, console: Console, room: int) -> None:
    match block:
        case Heading(text):
            console.print(text, style="bold", overflow="fold")
        case Paragraph(text):
            console.print(text, overflow="fold")
        case Code(text):
            for line in text.splitlines():
                for part in _broken_at_bars(line, room):
                    console.print(part, style="dim", soft_wrap=True)
        case Bullets(items):
            bullets = Table.grid(padding=(0, 1))
            bullets.add_column()
            bullets.add_column(overflow="fold")
            for item in items:
                bullets.add_row("-", Text(item))
            console.print(bullets)
        case Grid():
            grid = block.narrow if block.narrow and _width(block) > room else block
            parts = ("\n".join(_lines(part, console, room)) for part in _split(grid, room))
            console.print("\n\n".join(parts), soft_wrap=True)


def _broken_at_bars(signature: str, room: int) -> list[str]:
    lines = [""]
    for part in re.split(r"(?<=\|)", signature):
        if lines[-1] and cell_len(lines[-1] + part) > room:
            lines.append("")
        lines[-1] += part
    return [line[i : i + room] for line in lines for i in range(0, len(line), room)]


def _split(grid: Grid, room: int) -> Iterator[Grid]:
    """Grids that fit once their first column, which each repeats, is wrapped."""
    spare = max(0, _column_widths(grid)[0] - NARROWEST_NAMES)
    columns = [0]
    for column in range(1, len(grid.headers)):
        if len(columns) > 1 and _width(grid.only(*columns, column)) - spare > room:
            yield grid.only(*columns)
            columns = [0]
        columns.append(column)
    yield grid.only(*columns)


def _lines(grid: Grid, console: Console, room: int) -> Iterator[str]:
    widths = _column_widths(grid)
    widths[0] = max(min(widths[0], NARROWEST_NAMES), widths[0] - max(0, _width(grid) - room))

    def aligned(cells: Iterable[str]) -> Iterator[str]:
        first, *others = cells
        wrapped = Text(first).wrap(console, widths[0], overflow="fold")
        for name, rest in zip_longest(wrapped, [others], fillvalue=None):
            row = [str(name or "").rstrip(), *(rest or ())]
            yield GAP.join(_padded(c, widths[i], i in grid.left_aligned) for i, c in enumerate(row))

    if grid.groups:
        spans = ((name, _span(widths[start:end])) for name, start, end in grid.group_columns)
        yield GAP.join(f" {name} ".center(n, "─") if name else " " * n for name, n in spans)
    yield from aligned(label for _, label in grid.headers)
    yield "─" * _span(widths)
    for cells in grid.rows:
        yield from aligned(cells)


def _column_widths(grid: Grid) -> list[int]:
    """The first column of a group is widened if the group's name needs the room."""
    labels = [label for _, label in grid.headers]
    widths = [max(1, *map(cell_len, column)) for column in zip(labels, *grid.rows, strict=True)]
    for name, start, end in grid.group_columns:
        if name:
            widths[start] += max(0, cell_len(f" {name} ") - _span(widths[start:end]))
    return widths


def _width(grid: Grid) -> int:
    return _span(_column_widths(grid))


def _span(widths: list[int]) -> int:
    return sum(widths) + len(GAP) * (len(widths) - 1)


def _padded(text: str, width: int, left: bool) -> str:
    spaces = " " * (width - cell_len(text))
    return text + spaces if left else spaces + text
