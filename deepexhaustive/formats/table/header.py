"""Find a table's header and separator in its first lines, and tell a table from other text."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from deepexhaustive.formats.common.text_rows import TEXT_FIELDS, find_field

_SEPARATORS = "\t,;|"
_NO_SEPARATOR = "\x1f"  # for a single column, in which a comma needs no quotes
_ROWS_TO_TRY = 20


class Header(NamedTuple):
    """The cells that name the columns, and the line on which they end, from 1."""

    cells: list[str]
    separator: str
    line: int


def find_header(head: str, text_field: str | None) -> Header | None:
    """The first row that names the text's field, or else the likeliest row, for a message.

    Only rows with fewer cells, such as a title, may stand above it.
    """

    def rank(header: Header) -> tuple[bool, bool, int, int]:
        names_text = find_field(header.cells, text_field, TEXT_FIELDS) is not None
        return names_text, _width(header.cells) > 1, -header.line, _width(header.cells)

    candidates = (one for separator in _SEPARATORS for one in _widening_rows(head, separator))
    best = max(candidates, key=rank, default=None)
    return best._replace(separator=_NO_SEPARATOR) if best and len(best.cells) == 1 else best


def looks_like_table(head: str) -> bool:
    """Whether a header names a column of texts of several words, and the rows fit that header."""
    header = find_header(head, None)
    if not header or len(header.cells) < 2 or find_field(header.cells, None, ("word", "token")):
        return False
    if not (field := find_field(header.cells, None, TEXT_FIELDS)):
        return False
    rows = [row.cells for row in _first_rows(head, header.separator) if row.line > header.line]
    rows = rows[:-1] or rows  # the last may be cut short
    if any(len(row) != len(header.cells) for row in rows):
        return False
    return sum(" " in row[header.cells.index(field)].strip() for row in rows) > len(rows) / 2


def _widening_rows(head: str, separator: str) -> Iterator[Header]:
    widest = 0
    for row in _first_rows(head, separator):
        if _width(row.cells) > widest or _width(row.cells) == widest == 1:
            widest = _width(row.cells)
            yield row


def _first_rows(head: str, separator: str) -> Iterator[Header]:
    rows = csv.reader(io.StringIO(head, newline=""), delimiter=separator)
    with suppress(csv.Error):
        for cells in islice(filter(_width, rows), _ROWS_TO_TRY):
            yield Header(cells, separator, rows.line_num)


def _width(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
