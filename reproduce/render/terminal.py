"""Blocks as text for a terminal or a pipe. Nothing is cut short to make it fit."""

import re
import sys
from collections.abc import Iterable

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from reproduce.render.blocks import Block, Bullets, CaptionedTable, Code, Heading, Paragraph, plain

WIDTH = 80


def render(blocks: Iterable[Block]) -> str:
    """Prose takes at most `WIDTH` columns. Tables may use all of a terminal that is wider."""
    console = Console(file=sys.stdout, markup=False, highlight=False, emoji=False)
    room = console.width if sys.stdout.isatty() else WIDTH
    parts = []
    for block in blocks:
        width = room if isinstance(block, CaptionedTable | Code) else min(room, WIDTH)
        console.size = (width, console.height)
        with console.capture() as captured:
            _print(block, console)
        parts.append("\n".join(line.rstrip() for line in captured.get().splitlines()))
    return "\n\n".join(filter(None, parts)) + "\n"


def _print(block: Block, console: Console) -> None:
    match block:
        case Heading(text):
            console.print(text, style="bold", overflow="fold")
        case Paragraph(text):
            console.print(plain(text), overflow="fold")
        case Code(text):
            for line in text.splitlines():
                console.print(
                    *_broken_at_bars(line, console.width), sep="\n", style="dim", overflow="fold"
                )
        case Bullets(items):
            bullets = Table.grid(padding=(0, 1))
            bullets.add_column()
            bullets.add_column(overflow="fold")
            for item in items:
                bullets.add_row("-", Text(plain(item)))
            console.print(bullets)
        case CaptionedTable(table):
            console.print(table)


def _broken_at_bars(signature: str, room: int) -> list[str]:
    lines = [""]
    for part in re.split(r"(?<=\|)", signature):
        if lines[-1] and cell_len(lines[-1] + part) > room:
            lines.append("")
        lines[-1] += part
    return lines
