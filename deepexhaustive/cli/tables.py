"""Print tables in the terminal."""

import sys
from collections.abc import Iterable, Sequence

from rich.console import Console

from deepexhaustive.scoring.tables import Table


def print_table(headings: Sequence[str], *sections: Iterable[Sequence[object]]) -> None:
    """Print rows of a name and its figures, with a rule between sections and a blank line after."""
    console = Console(width=None if sys.stdout.isatty() else 200)
    console.print(Table(headings, [list(section) for section in sections]))
    console.print()
