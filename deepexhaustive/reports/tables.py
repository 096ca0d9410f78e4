"""`Table`, rendered for a terminal, as HTML or as LaTeX, with all text escaped."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from io import StringIO
from itertools import accumulate, groupby
from pathlib import Path
from typing import NamedTuple

import rich.table
from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.rule import Rule
from rich.text import Text

from deepexhaustive.boxes import html_text
from deepexhaustive.metrics import Counts
from deepexhaustive.runtime.display import visible

STYLE_SHEET = Path(__file__).with_suffix(".css")
# In characters. Names are wrapped, down to the narrowest width, before a table is split.
_NARROWEST_NAMES, _WIDEST_COLUMN, _GAP = 22, 50, 2

LATEX_PREAMBLE = "% The preamble needs:\n% \\usepackage{booktabs}\n% \\usepackage{graphicx}"
LATEX_ROWS_ON_A_PAGE = 45
# In points. An ACL column is 7.7 cm wide, and a digit of its small type is half an em.
_ACL_COLUMN, _DIGIT, _PADDING = 219, 4.6, 4
_SHRINK_IF_TOO_WIDE = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "|": r"\textbar{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "[": "{[}",
        "*": "{*}",
        "±": r"$\pm$",
        "–": "--",
        "\ufffd": "?",  # stands for a control character; pdfLaTeX has no such letter
    }
)

Row = Sequence[object]


class Column(NamedTuple):
    """Adjacent columns of one `group` share an upper heading. A `text` column is aligned left."""

    label: str
    group: str = ""
    text: bool = False


class Link(NamedTuple):
    """Text that links to `target`, in the formats that have links."""

    text: str
    target: str

    def __str__(self) -> str:
        return self.text

    def __html__(self) -> str:
        return f'<a href="{html_text(self.target)}">{html_text(self.text)}</a>'


def columns(*labels: str, group: str = "", text: bool = False) -> list[Column]:
    return [Column(label, group, text) for label in labels]


def formatted(cell: object) -> str:
    """A cell on one line. A score has two decimals, and a count has thousands separators."""
    if isinstance(cell, float):
        return f"{cell:.2f}"
    return f"{cell:,}" if isinstance(cell, int) else " ".join(str(cell).split())


@dataclass(frozen=True)
class Table:
    """Each row is a name and its figures. The `totals` are further rows, below a rule."""

    columns: Sequence[Column]
    rows: Sequence[Row]
    totals: Sequence[Row] = ()

    @property
    def groups(self) -> list[tuple[str, range]]:
        """Each group's name, with the numbers of its columns."""
        runs = [(name, len(list(run))) for name, run in groupby(c.group for c in self.columns)]
        ends = accumulate(size for _, size in runs)
        return [(name, range(end - n, end)) for (name, n), end in zip(runs, ends, strict=True)]

    @property
    def is_grouped(self) -> bool:
        return any(column.group for column in self.columns)

    def is_text(self, column: int) -> bool:
        return column == 0 or self.columns[column].text

    def only(self, *numbers: int) -> "Table":
        """The table with just these columns, and without the rows that then have only a name."""

        def kept(rows: Iterable[Row]) -> list[Row]:
            parts = ([row[i] for i in numbers] for row in rows)
            return [part for part in parts if any(cell != "" for cell in part[1:])]

        return Table([self.columns[i] for i in numbers], kept(self.rows), kept(self.totals))

    def html(self) -> str:
        """The table as HTML, with the classes and variables that `STYLE_SHEET` uses."""
        starts = {numbers.start for _, numbers in self.groups[1:]}

        def cell(tag: str, column: int, value: object, span: str = "") -> str:
            text = value.__html__() if hasattr(value, "__html__") else html_text(formatted(value))
            text = text.replace("± ", "±\xa0")  # a narrow cell then breaks before the ±
            attributes = ""
            if column == 0 or column in starts:
                attributes = ' class="group-start"' if column else ' class="name"'
            if self.is_text(column):
                attributes += ' style="text-align:left"'  # inline, so that notebooks keep it
            return f"<{tag}{attributes}{span}>{text}</{tag}>"

        def body(rows: Iterable[Row]) -> str:
            cells = ("".join(cell("td", *pair) for pair in enumerate(row)) for row in rows)
            return "<tbody>" + "".join(f"<tr>{row}</tr>\n" for row in cells) + "</tbody>"

        labels = [cell("th", number, column.label) for number, column in enumerate(self.columns)]
        if self.is_grouped:
            spans = [(name, len(n) - (0 in n)) for name, n in self.groups if n[-1]]
            groups = "".join(
                f'<th class="group" colspan="{n}" style="--span:{n}">{html_text(name)}</th>'
                for name, n in spans
            )
            labels[0] = cell("th", 0, self.columns[0].label, ' rowspan="2"') + f"{groups}</tr><tr>"
        bodies = "".join(body(rows) for rows in (self.rows, self.totals) if rows)
        figures = len(self.columns) - 1
        table = f'<table class="{"wide" if figures > 2 else ""}" style="--figures:{figures}">'
        head = f"<thead><tr>{''.join(labels)}</tr></thead>"
        return f'<div class="table">{table}{head}{bodies}</table></div>'

    def latex(self, caption: str = "", label: str = "") -> str:
        """A float that fits an ACL column or page. It needs the packages of `LATEX_PREAMBLE`.

        A float cannot break across pages, so a long table becomes several.
        """
        floats, starts = [], range(0, max(len(self.rows), 1), LATEX_ROWS_ON_A_PAGE)
        for start in starts:
            rows = self.rows[start : start + LATEX_ROWS_ON_A_PAGE]
            page = Table(self.columns, rows, self.totals if start == starts[-1] else ())
            if start:
                floats.append(_latex_float(page, f"{caption} (Continued.)".strip(), ""))
            else:
                floats.append(_latex_float(page, caption, label))
        return "\n\n".join(floats)

    def __str__(self) -> str:
        text = StringIO()
        Console(file=text, width=10_000, color_system=None, force_jupyter=False).print(self)
        return text.getvalue()

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for number, part in enumerate(_split(self, options.max_width)):
            if number:
                yield ""
            yield from _for_terminal(part, options.max_width)


def counts_table(heading: str, rows: Mapping[str, Counts], total: Counts | None = None) -> Table:
    """A row of counts, P, R and F for each name."""

    def row(name: str, c: Counts) -> Row:
        return name, c.gold, c.predicted, c.correct, c.p, c.r, c.f

    headings = columns(heading, "Gold", "Predicted", "Correct", "P", "R", "F")
    totals = [row("all", total)] if total else []
    return Table(headings, [row(*item) for item in rows.items()], totals)


def _split(table: Table, room: int) -> Iterator[Table]:
    """Split a wide table into several that fit. A group is split only if it does not fit alone."""

    def fits(*numbers: int) -> bool:
        return _total(_widths(table.only(0, *numbers), room)) <= room

    taken: list[int] = []
    for _, group in table.groups:
        numbers = [number for number in group if number]
        for piece in [numbers] if fits(*numbers) else [[number] for number in numbers]:
            if taken and not fits(*taken, *piece):
                yield table.only(0, *taken)
                taken = []
            taken += piece
    yield table if len(taken) == len(table.columns) - 1 else table.only(0, *taken)


def _widths(table: Table, room: int) -> list[int]:
    """Each column's width. A group's first column grows if the group's name needs it."""
    labels = [column.label for column in table.columns]
    widths = [
        min(_WIDEST_COLUMN, max(1, *(cell_len(visible(formatted(cell))) for cell in cells)))
        for cells in zip(labels, *table.rows, *table.totals, strict=True)
    ]
    for name, numbers in table.groups:
        if name:  # a rule takes two columns on either side of its title
            lacking = cell_len(name) + 4 - _total([widths[i] for i in numbers]) + 1
            widths[numbers.start] += max(0, lacking)
    widths[0] = min(widths[0], max(_NARROWEST_NAMES, widths[0] + room - _total(widths)))
    return widths


def _total(widths: Sequence[int]) -> int:
    return sum(widths) + _GAP * len(widths) - 1


def _for_terminal(table: Table, room: int) -> RenderResult:
    def text(cell: object) -> Text:
        return Text(visible(formatted(cell)))

    widths, padding = _widths(table, room), (0, 1, 0, 0)
    if table.is_grouped:  # rich has no cell that spans columns, so a table of its own heads them
        above = rich.table.Table(
            box=box.SIMPLE, show_edge=False, show_header=False, padding=padding
        )
        for _, numbers in table.groups:
            above.add_column(width=_total([widths[i] for i in numbers]) - 1)
        above.add_row(*(name and Rule(text(name), style="none") for name, _ in table.groups))
        yield above
    body = rich.table.Table(box=box.HORIZONTALS, show_edge=False, padding=padding)
    for number, (column, width) in enumerate(zip(table.columns, widths, strict=True)):
        left = table.is_text(number)
        body.add_column(
            text(column.label), width=width, justify="left" if left else "right", overflow="fold"
        )
    for part in (table.rows, table.totals):
        for row in part:
            body.add_row(*map(text, row))
        body.add_section()
    yield body


def _latex_float(table: Table, caption: str, label: str) -> str:
    lines = [
        rf"\centering\small\setlength{{\tabcolsep}}{{{_PADDING}pt}}",
        _SHRINK_IF_TOO_WIDE,
        _latex_tabular(table) + "}",
    ]
    if caption:
        lines.append(rf"\caption{{{latex_text(caption)}}}")
    if label:
        lines.append(rf"\label{{{label}}}")
    by_column = zip((c.label for c in table.columns), *table.rows, *table.totals, strict=True)
    lengths = (max(len(formatted(cell)) for cell in cells) for cells in by_column)
    width = sum(_DIGIT * length + 2 * _PADDING for length in lengths)
    return latex_environment("table" if width <= _ACL_COLUMN else "table*", lines, "[tp]")


def _latex_tabular(table: Table) -> str:
    def row(cells: Iterable[object]) -> str:
        return " & ".join(latex_text(formatted(cell)) for cell in cells) + r" \\"

    lines = [r"\toprule"]
    if table.is_grouped:
        groups = table.groups
        names = (rf"\multicolumn{{{len(n)}}}{{c}}{{{latex_text(name)}}}" for name, n in groups)
        rules = (rf"\cmidrule(lr){{{n.start + 1}-{n.stop}}}" for name, n in groups if name)
        lines += [" & ".join(names) + r" \\", "".join(rules)]
    lines.append(row(column.label for column in table.columns))
    for rows in filter(None, (table.rows, table.totals)):
        lines += [r"\midrule", *map(row, rows)]
    sides = "".join("l" if table.is_text(i) else "r" for i in range(len(table.columns)))
    return latex_environment("tabular", [*lines, r"\bottomrule"], f"{{{sides}}}")


def latex_environment(name: str, lines: Iterable[str], argument: str = "") -> str:
    return "\n".join([rf"\begin{{{name}}}{argument}", *lines, rf"\end{{{name}}}"])


def latex_text(text: str) -> str:
    """Plain text as LaTeX, with proper quotation marks and minus signs."""
    escaped = re.sub(r'"([^"]*)"', r"``\1''", visible(text).translate(_LATEX_ESCAPES))
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", escaped)


def notebook_html(tables: Iterable[Table], notes: Iterable[str]) -> str:
    """Tables and the notes under them, for a notebook."""
    lines = "<br>".join(map(html_text, notes))
    content = "".join(table.html() for table in tables) + f"<p>{lines}</p>"
    # Without these classes, a notebook shows text between two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'
