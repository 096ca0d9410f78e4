"""Blocks as text for a terminal or a pipe. A figure is never cut short."""

import sys
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from reproduce.render.blocks import Block, Bullets, Code, Grid, Heading, Paragraph

TEXT_WIDTH = 100
UNLIMITED = 1000


def render(blocks: Iterable[Block]) -> str:
    console = Console(file=sys.stdout, markup=False, highlight=False, emoji=False)
    room = console.width if sys.stdout.isatty() else UNLIMITED
    console.size = (min(room, TEXT_WIDTH), console.height)
    parts = []
    for block in blocks:
        with console.capture() as captured:
            _print(block, console, room)
        parts.append("\n".join(line.rstrip() for line in captured.get().splitlines()))
    return "\n\n".join(filter(None, parts)) + "\n"


def _print(block: Block, console: Console, room: int) -> None:
    match block:
        case Heading(text):
            console.print(text, style="bold")
        case Paragraph(text):
            console.print(text)
        case Code(text):
            console.print(text, style="dim", soft_wrap=True)
        case Bullets(items):
            bullets = Table.grid(padding=(0, 1))
            for item in items:
                bullets.add_row("-", Text(item, overflow="fold"))
            console.print(bullets)
        case Grid():
            table = _table(block, console)
            if block.narrow and (table.width or 0) > room:
                table = _table(block.narrow, console)
            console.print(table, crop=False)


def _table(grid: Grid, console: Console) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for i, (group, label) in enumerate(grid.headers):
        header = f"{group}\n{label}" if group and group != grid.headers[i - 1][0] else label
        table.add_column(header, justify="left" if i in grid.left_aligned else "right")
    for row in grid.rows:
        table.add_row(*map(Text, row))
    table.width = console.measure(table, options=console.options.update_width(UNLIMITED)).maximum
    return table
