"""The parts of a page. All text is plain; each format escapes it in its own way."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from deepexhaustive.reports.tables import Link, Table

Prose = Sequence[str | Link]


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2

    @property
    def anchor(self) -> str:
        """As GitHub makes it, so that one link serves the manual and the report."""
        return re.sub(r"[^\w -]", "", self.text.lower()).replace(" ", "-")


@dataclass(frozen=True)
class Paragraph:
    text: Prose


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Prose]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Plot:
    """`draw` returns SVG, laid out for a phone if its argument is true."""

    draw: Callable[[bool], str]
    name: str
    caption: str


@dataclass(frozen=True)
class CaptionedTable:
    """Only LaTeX, whose tables float away from their notes, prints the caption."""

    table: Table
    name: str = ""
    caption: str = ""

    @property
    def label(self) -> str:
        """For LaTeX's references, and for links into the report."""
        return self.name and "tab:" + re.sub("[^A-Za-z0-9]+", "-", self.name)


Block = Heading | Paragraph | Bullets | Code | Plot | CaptionedTable


def plain(text: Prose) -> str:
    return "".join(map(str, text))
