"""Print tables in the terminal."""

import sys
from collections.abc import Iterable, Sequence

from rich.console import Console

from deepexhaustive.scoring.tables import Table, columns


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print rows of a name and its figures."""
    show(Table(columns(*headings), list(rows)))


def show(table: Table) -> None:
    """Print a table, and a blank line after it."""
    console = Console(width=None if sys.stdout.isatty() else 200)
    console.print(table)
    console.print()
