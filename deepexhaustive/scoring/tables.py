"""Tables of scores, as plain text and as HTML. In both, a user's text is never markup."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from io import StringIO

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from deepexhaustive.formats.common.display import visible
from deepexhaustive.scoring.counts import Counts

Rows = Sequence[Sequence[object]]
_LONGEST_CELL = 200


@dataclass(frozen=True)
class Table:
    """Each row is a name and its figures. A rule parts one section of rows from the next."""

    headings: Sequence[str]
    sections: Sequence[Rows]

    def __rich__(self) -> RichTable:
        table = RichTable(box=box.HORIZONTALS, show_edge=False, pad_edge=False)
        name, *figures = (Text(_cell(heading)) for heading in self.headings)
        table.add_column(name, overflow="fold", max_width=40)
        for heading in figures:
            table.add_column(heading, justify="right", overflow="fold")
        for section in self.sections:
            for row in section:
                table.add_row(*(Text(_cell(value)) for value in row))
            table.add_section()
        return table

    def __str__(self) -> str:
        text = StringIO()
        Console(file=text, width=10_000, color_system=None, force_jupyter=False).print(self)
        return text.getvalue()

    def html(self) -> str:
        def row(cells: Sequence[object], tag: str) -> str:
            name, *figures = (escape(_cell(value)) for value in cells)
            rest = "".join(f"<{tag}>{figure}</{tag}>" for figure in figures)
            return f'<tr><{tag} style="text-align:left">{name}</{tag}>{rest}</tr>'

        bodies = ("".join(row(cells, "td") for cells in section) for section in self.sections)
        body = "".join(f"<tbody>{rows}</tbody>" for rows in bodies)
        return f"<table><thead>{row(self.headings, 'th')}</thead>{body}</table>"


def counts_table(heading: str, *sections: Mapping[str, Counts]) -> Table:
    """A row for each name, with its counts and P, R and F."""
    return Table(
        (heading, "Gold", "Predicted", "Correct", "P", "R", "F"),
        [
            [(name, c.gold, c.predicted, c.correct, c.p, c.r, c.f) for name, c in section.items()]
            for section in sections
        ],
    )


def as_html(tables: Iterable[Table], notes: Iterable[str]) -> str:
    """Tables and the lines under them, for a notebook or a page."""
    lines = "<br>".join(escape(visible(note)) for note in notes)
    content = "".join(table.html() for table in tables) + f"<p>{lines}</p>"
    # Without these classes, a notebook sets what stands between two dollar signs as a formula.
    return f'<div class="tables tex2jax_ignore mathjax_ignore">{content}</div>'


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2f}"
    return f"{value:,}" if isinstance(value, int) else visible(str(value)[:_LONGEST_CELL])
