"""Write a page of headings, text and tables for a terminal, or as Markdown or LaTeX.

The text of every block is plain, and each format escapes it. JSON and CSV are written here too.
"""

import csv
import io
import json
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import rich.table
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from deepexhaustive.reports.bootstrap import CONFIDENCE
from deepexhaustive.reports.tables import LATEX_PREAMBLE, Link, Table, latex_environment, latex_text
from deepexhaustive.runtime.display import visible
from reproduce.published import Figures

WIDTH = 80  # of prose in a terminal
DECIMALS = 4  # of scores in JSON and CSV
FIGURES = "figures"  # the folder in which Markdown expects its plots
INTERVAL = f"{CONFIDENCE}% CI"
STANDARD_SCORING = "standard: exact span and type, micro-averaged, in percent"

Prose = str | list[str | Link]


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2

    @property
    def anchor(self) -> str:
        """The anchor that GitHub makes, so that a link works in the manual and in the report."""
        return re.sub(r"[^\w -]", "", self.text.lower()).replace(" ", "-")


@dataclass(frozen=True)
class Paragraph:
    text: Prose


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Prose]


@dataclass(frozen=True)
class Signatures:
    lines: Sequence[str]


@dataclass(frozen=True)
class Plot:
    """`draw` returns SVG, which is laid out for a phone if its argument is true."""

    draw: Callable[[bool], str]
    name: str
    caption: str


@dataclass(frozen=True)
class CaptionedTable:
    """Only LaTeX prints the caption, because its tables float away from their notes."""

    table: Table
    name: str = ""
    caption: str = ""

    @property
    def label(self) -> str:
        """For references in LaTeX, and for links into the report."""
        return self.name and "tab:" + re.sub("[^A-Za-z0-9]+", "-", self.name)


Block = Heading | Paragraph | Bullets | Signatures | Plot | CaptionedTable


@dataclass(frozen=True)
class Output:
    """What a command prints: a page for people, and the same figures as JSON data and CSV lines.

    LaTeX has only the tables and signatures, to paste into a paper, unless the page `is_essay`.
    """

    page: Sequence[Block]
    data: Any
    lines: Sequence[Sequence[Any]] = ()
    is_essay: bool = False

    def written_as(self, format: str) -> str:
        if format == "json":
            return json.dumps(self.data, indent=2) + "\n"
        if format == "csv":
            return _csv(self.lines)
        if format == "latex" and not self.is_essay:
            return latex(b for b in self.page if isinstance(b, CaptionedTable | Signatures))
        return {"text": terminal, "markdown": markdown, "latex": latex}[format](self.page)


def rounded(scores: Any) -> Any:
    """Round every float in nested lists and dictionaries. Do not use it for settings."""
    return json.loads(json.dumps(scores), parse_float=lambda text: round(float(text), DECIMALS))


def _csv(lines: Iterable[Iterable[Any]]) -> str:
    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return rounded(value)
        looks_like_formula = value.lstrip().startswith(tuple("=+-@"))
        return f"'{visible(value)}" if looks_like_formula else visible(value)

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(cell, line) for line in lines)
    return text.getvalue()


def figure_cells(figures: Figures, sd: Figures | None = None, decimals: int = 1) -> dict[str, str]:
    """Each figure as text, with its standard deviation if it has one."""
    cells = {name: f"{value:,.{decimals}f}" for name, value in figures.items()}
    return cells | {name: f"{cells[name]} ± {value:.1f}" for name, value in (sd or {}).items()}


def interval_cell(interval: tuple[float, float] | None) -> str:
    return "{:.1f}–{:.1f}".format(*interval) if interval else ""


def p_value_cell(p: float | None) -> str:
    if p is None:
        return ""
    return "< 0.002" if p < 0.002 else f"{p:.3f}"


def signed(value: float, decimals: int = 1) -> str:
    return f"{value:+,.{decimals}f}" if round(value, decimals) else f"{0:.{decimals}f}"


def parts(text: Prose) -> list[str | Link]:
    return [text] if isinstance(text, str) else text


def _plain(text: Prose) -> str:
    return visible("".join(map(str, parts(text))))


def terminal(blocks: Iterable[Block]) -> str:
    """Tables may use the full width of a terminal. Nothing is cut off to make it fit."""
    console = Console(file=sys.stdout, markup=False, highlight=False, emoji=False)
    room = console.width if sys.stdout.isatty() else WIDTH
    printed = []
    for block in blocks:
        width = room if isinstance(block, CaptionedTable | Signatures) else min(room, WIDTH)
        console.size = (width, console.height)
        with console.capture() as captured:
            _print(block, console)
        printed.append("\n".join(line.rstrip() for line in captured.get().splitlines()))
    return "\n\n".join(filter(None, printed)) + "\n"


def _print(block: Block, console: Console) -> None:
    match block:
        case Heading(text):
            console.print(visible(text), style="bold", overflow="fold")
        case Paragraph(text):
            console.print(_plain(text), overflow="fold")
        case Signatures(lines):
            for line in lines:
                wrapped = _wrapped_at_bars(visible(line), console.width)
                console.print(wrapped, style="dim", overflow="fold")
        case Bullets(items):
            bullets = rich.table.Table.grid(padding=(0, 1))
            bullets.add_column()
            bullets.add_column(overflow="fold")
            for item in items:
                bullets.add_row("-", Text(_plain(item)))
            console.print(bullets)
        case CaptionedTable(table):
            console.print(table)


def _wrapped_at_bars(signature: str, room: int) -> str:
    lines = [""]
    for part in re.split(r"(?<=\|)", signature):
        if lines[-1] and cell_len(lines[-1] + part) > room:
            lines.append("")
        lines[-1] += part
    return "\n".join(lines)


def markdown(blocks: Iterable[Block]) -> str:
    """GitHub's Markdown. A plot is a link to a file, which the caller must write."""
    return "\n\n".join(filter(None, map(_markdown_block, blocks))) + "\n"


def _markdown_block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {_markdown_text(text)}"
        case Paragraph(text):
            return "".join(map(_markdown_text, parts(text)))
        case Bullets(items):
            return "\n".join(f"- {_markdown_block(Paragraph(item))}" for item in items)
        case Signatures(lines):
            text = "\n".join(map(visible, lines))
            fence = "```" + max(re.findall("`+", text), key=len, default="")
            return f"{fence}text\n{text}\n{fence}"
        case Plot(_, name, caption):
            image = f"![Plot: {name.replace('-', ' ')}]({FIGURES}/{name}.svg)"
            return f"{image}\n\n{_markdown_text(caption)}"
        case CaptionedTable(table):
            header = [f"{column.group} {column.label}".strip() for column in table.columns]
            rows = [list(map(_markdown_text, row)) for row in (header, *table.rows)]
            rows.insert(1, [":--" if table.is_text(i) else "--:" for i in range(len(header))])
            text = "\n".join(f"| {' | '.join(row)} |" for row in rows)
            return text.replace(" ± ", "\xa0±\xa0")  # keeps a mean and its deviation on one line


def _markdown_text(text: object) -> str:
    escaped = re.sub(r"([\\`*_\[\]<>|~$]|&(?=#?\w+;))", r"\\\1", visible(str(text)))
    return f"[{escaped}]({text.target})" if isinstance(text, Link) else escaped


def latex(blocks: Iterable[Block]) -> str:
    return "\n\n".join([LATEX_PREAMBLE, *filter(None, map(_latex_block, blocks))]) + "\n"


def _latex_block(block: Block) -> str:
    match block:
        case Heading(text):
            return rf"\subsection*{{{latex_text(text)}}}"
        case Paragraph(text):
            return latex_text(_plain(text))
        case Bullets(items) if items:
            return latex_environment("itemize", [rf"\item {latex_text(_plain(i))}" for i in items])
        case Signatures(lines):
            return "\n".join(f"% {visible(line)}" for line in lines)
        case CaptionedTable(table, _, caption):
            return table.latex(caption, block.label)
    return ""
