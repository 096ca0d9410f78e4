"""Blocks as LaTeX to paste into a document that loads booktabs."""

import re
from collections.abc import Iterable

from reproduce.render.blocks import Block, Bullets, Code, Grid, Heading, Paragraph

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
        "±": r"$\pm$",
        "–": "--",
    }
)


def render(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(_block, blocks))) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return rf"\subsection*{{{_escape(text)}}}"
        case Paragraph(text):
            return _escape(text)
        case Bullets(items):
            return _environment("itemize", [rf"\item {_escape(item)}" for item in items])
        case Code(text):
            return "\n".join(f"% {line}" for line in text.splitlines())
        case Grid():
            return _grid(block)
    return ""


def _grid(grid: Grid) -> str:
    columns = "".join("l" if i in grid.left_aligned else "r" for i in range(len(grid.headers)))
    groups = [rf"\multicolumn{{{size}}}{{c}}{{{_escape(name)}}}" for name, size in grid.groups]
    head = [groups, [_escape(label) for _, label in grid.headers]]
    lines = [r"\toprule", *(" & ".join(row) + r" \\" for row in head if row), r"\midrule"]
    lines += [" & ".join(map(_escape, row)) + r" \\" for row in grid.rows]
    return _environment("tabular", [*lines, r"\bottomrule"], f"{{{columns}}}")


def _environment(name: str, lines: list[str], argument: str = "") -> str:
    return "\n".join([rf"\begin{{{name}}}{argument}", *lines, rf"\end{{{name}}}"])


def _escape(text: str) -> str:
    escaped = re.sub(r'"([^"]*)"', r"``\1''", text.translate(_ESCAPES))
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", escaped)
