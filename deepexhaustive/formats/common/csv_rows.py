"""Find the header of a CSV or TSV file, and read the rows below it."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from deepexhaustive.formats.common.fields import TEXT_FIELDS, find_field
from deepexhaustive.formats.common.input_file import MAX_RECORD, InputFile, OverLimit

SEPARATORS = "\t,;|"
NO_SEPARATOR = "\x1f"  # for a single column, in which a comma needs no quotes
_ROWS_TO_TRY = 20


class HeaderRow(NamedTuple):
    """The cells that name the columns, and the line on which they end, from 1."""

    cells: list[str]
    separator: str
    line: int


def rows_below(header: HeaderRow, file: InputFile) -> Iterator[list[str]]:
    """Skip to the end of the header at once, and then read the rows lazily."""
    lines = file.lines(keep_ends=True)
    above = list(islice(lines, header.line))[:-1]
    file.left_out["lines above the header"] += sum(bool(x.strip(' \t\r\n,;|"')) for x in above)
    return _rows(lines, header, file)


def _rows(lines: Iterator[str], header: HeaderRow, file: InputFile) -> Iterator[list[str]]:
    """Each row that holds anything, with `file.line` at its first line."""
    length = 0

    def measured() -> Iterator[str]:
        nonlocal length
        for line in lines:
            if (length := length + len(line)) > MAX_RECORD:
                file.line = first
                raise OverLimit(f"a row is longer than the limit of {MAX_RECORD:,} characters")
            yield line

    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))  # the default is 131,072
    spaced = len(header.cells) > 1 and all(cell.startswith(" ") for cell in header.cells[1:])
    # Unless it is strict, the reader lets a stray quote swallow the rows that follow.
    rows = csv.reader(measured(), delimiter=header.separator, skipinitialspace=spaced, strict=True)
    while True:
        length, first = 0, header.line + rows.line_num + 1
        try:
            cells = next(rows)
        except StopIteration:
            return
        except csv.Error:
            file.line, last = first, header.line + rows.line_num
            file.reject(
                f"a cell starts with a quote but does not end with one (read up to line {last}); "
                "put the whole cell in quotes, and double those within it"
            )
        else:
            file.line = first
            if any(map(str.strip, cells)) and cells != header.cells:  # joined files repeat it
                yield cells


def find_header(head: str, text_field: str | None) -> HeaderRow | None:
    """The first row that names the text's field, or else the likeliest row, for a message.

    Only rows with fewer cells, such as a title, may stand above it.
    """

    def rank(header: HeaderRow) -> tuple[bool, bool, int, int]:
        names_text = find_field(header.cells, text_field, TEXT_FIELDS) is not None
        return names_text, _width(header.cells) > 1, -header.line, _width(header.cells)

    candidates = (one for separator in SEPARATORS for one in _widening_rows(head, separator))
    best = max(candidates, key=rank, default=None)
    return best._replace(separator=NO_SEPARATOR) if best and len(best.cells) == 1 else best


def _widening_rows(head: str, separator: str) -> Iterator[HeaderRow]:
    widest = 0
    for row in first_rows(head, separator):
        if _width(row.cells) > widest or _width(row.cells) == widest == 1:
            widest = _width(row.cells)
            yield row


def first_rows(head: str, separator: str) -> Iterator[HeaderRow]:
    rows = csv.reader(io.StringIO(head, newline=""), delimiter=separator)
    with suppress(csv.Error):
        for cells in islice(filter(_width, rows), _ROWS_TO_TRY):
            yield HeaderRow(cells, separator, rows.line_num)


def _width(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
