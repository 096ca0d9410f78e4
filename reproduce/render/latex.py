"""Blocks as LaTeX to paste into a paper. A table is a float that fits an ACL column or page."""

import re
from collections.abc import Iterable
from dataclasses import replace

from deepexhaustive.formats.display import visible
from deepexhaustive.reports.tables import Table
from reproduce.render.blocks import Block, Bullets, CaptionedTable, Code, Heading, Paragraph, plain

PREAMBLE = "% The preamble needs:\n% \\usepackage{booktabs}\n% \\usepackage{graphicx}"
ROWS_ON_A_PAGE = 45
# In points. An ACL column is 7.7 cm wide, and a digit of its small type is half an em.
COLUMN_WIDTH, CHARACTER_WIDTH, PADDING = 219, 4.6, 4
SHRINK_IF_TOO_WIDE = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"

_ESCAPES = str.maketrans(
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
        "\ufffd": "?",  # in place of a control character; pdfLaTeX has no such letter
    }
)


def render(blocks: Iterable[Block]) -> str:
    return "\n\n".join([PREAMBLE, *filter(None, map(_block, blocks))]) + "\n"


def only_floats(blocks: Iterable[Block]) -> list[Block]:
    """The tables, whose captions hold the notes, and the signatures."""
    return [block for block in blocks if isinstance(block, CaptionedTable | Code)]


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return rf"\subsection*{{{_escape(text)}}}"
        case Paragraph(text):
            return _escape(plain(text))
        case Bullets(items):
            return _environment("itemize", [rf"\item {_escape(plain(item))}" for item in items])
        case Code(text):
            return "\n".join(f"% {line}" for line in text.splitlines())
        case CaptionedTable():
            return "\n\n".join(map(_float, _pages(block)))
    return ""


def _pages(block: CaptionedTable) -> list[CaptionedTable]:
    """A float cannot break across pages, so a long table becomes several."""
    rows = [*block.table.rows, *block.table.totals]
    first, *others = (
        Table(block.table.columns, rows[start : start + ROWS_ON_A_PAGE])
        for start in range(0, len(rows), ROWS_ON_A_PAGE)
    )
    continued = f"{block.caption} (Continued.)".strip()
    return [replace(block, table=first), *(CaptionedTable(t, caption=continued) for t in others)]


def _float(block: CaptionedTable) -> str:
    lines = [
        rf"\centering\small\setlength{{\tabcolsep}}{{{PADDING}pt}}",
        SHRINK_IF_TOO_WIDE,
        _tabular(block.table) + "}",
    ]
    if block.caption:
        lines.append(rf"\caption{{{_escape(block.caption)}}}")
    if block.label:
        lines.append(rf"\label{{{block.label}}}")
    return _environment("table" if _fits_a_column(block.table) else "table*", lines, "[tp]")


def _fits_a_column(table: Table) -> bool:
    columns = zip((column.label for column in table.columns), *table.rows, strict=True)
    lengths = (max(len(str(cell)) for cell in column) for column in columns)
    return sum(CHARACTER_WIDTH * length + 2 * PADDING for length in lengths) <= COLUMN_WIDTH


def _tabular(table: Table) -> str:
    sides = "".join("l" if table.is_text(i) else "r" for i in range(len(table.columns)))
    lines = [r"\toprule"]
    if table.is_grouped:
        names = (rf"\multicolumn{{{len(n)}}}{{c}}{{{_escape(name)}}}" for name, n in table.groups)
        rules = (rf"\cmidrule(lr){{{n.start + 1}-{n.stop}}}" for name, n in table.groups if name)
        lines += [" & ".join(names) + r" \\", "".join(rules)]
    lines += [_row(column.label for column in table.columns), r"\midrule", *map(_row, table.rows)]
    return _environment("tabular", [*lines, r"\bottomrule"], f"{{{sides}}}")


def _row(cells: Iterable[object]) -> str:
    return " & ".join(map(_escape, cells)) + r" \\"


def _environment(name: str, lines: list[str], argument: str = "") -> str:
    return "\n".join([rf"\begin{{{name}}}{argument}", *lines, rf"\end{{{name}}}"])


def _escape(text: object) -> str:
    escaped = re.sub(r'"([^"]*)"', r"``\1''", visible(str(text)).translate(_ESCAPES))
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", escaped)
