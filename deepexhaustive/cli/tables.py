"""Tables for the terminal, in which a user's text is never markup."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from deepexhaustive.formats.common.display import visible


def print_table(headings: Sequence[str], *sections: Iterable[Sequence[object]]) -> None:
    """Print rows of a name and its figures, with a rule between sections and a blank line after."""
    table = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False)
    table.add_column(headings[0], overflow="fold", max_width=40)
    for heading in headings[1:]:
        table.add_column(heading, justify="right", overflow="fold")
    for section in sections:
        for row in section:
            table.add_row(*map(_cell, row))
        table.add_section()
    console = Console(width=None if sys.stdout.isatty() else 200)
    console.print(table)
    console.print()


def _cell(value: object) -> Text:
    if isinstance(value, float):
        return Text(f"{value:.2f}")
    return Text(f"{value:,}" if isinstance(value, int) else visible(str(value)[:200]))
