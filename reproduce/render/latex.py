"""Blocks as LaTeX to paste into a paper. A grid is a float that fits an ACL column or page."""

import re
from collections.abc import Iterable
from dataclasses import replace

from reproduce.render.blocks import Block, Bullets, Code, Grid, Heading, Paragraph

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
        "\n": " ",
    }
)


def render(blocks: Iterable[Block]) -> str:
    return "\n\n".join([PREAMBLE, *filter(None, map(_block, blocks))]) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return rf"\subsection*{{{_escape(text)}}}"
        case Paragraph(text):
            return _escape(text)
        case Bullets(items) if items:
            return _environment("itemize", [rf"\item {_escape(item)}" for item in items])
        case Code(text):
            return "\n".join(f"% {line}" for line in text.splitlines())
        case Grid():
            return "\n\n".join(map(_float, _pages(block)))
    return ""


def _pages(grid: Grid) -> list[Grid]:
    """A float cannot break across pages, so a long grid becomes several."""
    starts = range(ROWS_ON_A_PAGE, len(grid.rows), ROWS_ON_A_PAGE)
    rest = replace(grid, caption=f"{grid.caption} (Continued.)".strip(), label="")
    return [
        replace(grid, rows=grid.rows[:ROWS_ON_A_PAGE]),
        *(replace(rest, rows=grid.rows[i : i + ROWS_ON_A_PAGE]) for i in starts),
    ]


def _float(grid: Grid) -> str:
    lines = [
        rf"\centering\small\setlength{{\tabcolsep}}{{{PADDING}pt}}",
        SHRINK_IF_TOO_WIDE,
        _tabular(grid) + "}",
    ]
    if grid.caption:
        lines.append(rf"\caption{{{_escape(grid.caption)}}}")
    if grid.label:
        lines.append(rf"\label{{{re.sub('[^A-Za-z0-9:]+', '-', grid.label)}}}")
    return _environment("table" if _fits_a_column(grid) else "table*", lines, "[tp]")


def _fits_a_column(grid: Grid) -> bool:
    columns = zip((label for _, label in grid.headers), *grid.rows, strict=True)
    widths = (CHARACTER_WIDTH * max(map(len, column)) + 2 * PADDING for column in columns)
    return sum(widths) <= COLUMN_WIDTH


def _tabular(grid: Grid) -> str:
    columns = "".join("l" if i in grid.left_aligned else "r" for i in range(len(grid.headers)))
    lines = [r"\toprule"]
    if grid.groups:
        names = (rf"\multicolumn{{{size}}}{{c}}{{{_escape(name)}}}" for name, size in grid.groups)
        rules = (rf"\cmidrule(lr){{{i + 1}-{end}}}" for name, i, end in grid.group_columns if name)
        lines += [" & ".join(names) + r" \\", "".join(rules)]
    lines += [_row(label for _, label in grid.headers), r"\midrule", *map(_row, grid.rows)]
    return _environment("tabular", [*lines, r"\bottomrule"], f"{{{columns}}}")


def _row(cells: Iterable[str]) -> str:
    return " & ".join(map(_escape, cells)) + r" \\"


def _environment(name: str, lines: list[str], argument: str = "") -> str:
    return "\n".join([rf"\begin{{{name}}}{argument}", *lines, rf"\end{{{name}}}"])


def _escape(text: str) -> str:
    escaped = re.sub(r'"([^"]*)"', r"``\1''", text.translate(_ESCAPES))
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", escaped)
