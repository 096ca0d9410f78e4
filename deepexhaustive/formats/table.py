"""CSV and TSV: a header, and then a document in each row."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from deepexhaustive.documents import Document
from deepexhaustive.formats.common.display import quote
from deepexhaustive.formats.common.fields import (
    TEXT_FIELDS,
    choose_fields,
    find_field,
    row_document,
)
from deepexhaustive.formats.common.input_file import MAX_RECORD, InputFile, Malformed, OverLimit

_SEPARATORS = "\t,;|"
_NO_SEPARATOR = "\x1f"  # for a single column, in which a comma needs no quotes
_ROWS_TO_TRY = 20


def read(file: InputFile) -> Iterator[Document]:
    head = file.look_ahead().decode("utf-8-sig", "replace")
    if not (header := find_header(head, file.options.text_field)):
        if any(line.strip(' \t,;|"') for line in file.lines()):
            raise Malformed("expected a header that names the columns at the start of the file")
        return
    lines = file.lines(keep_ends=True)
    above = list(islice(lines, header.line))[:-1]
    file.left_out["lines above the header"] += sum(bool(x.strip(' \t\r\n,;|"')) for x in above)
    names = _column_names(header)
    text_field, id_field = choose_fields(names, file)
    for number, cells in enumerate(_rows(lines, header, file), 1):
        with file.record():
            if len(cells) < len(names) or any(map(str.strip, cells[len(names) :])):
                raise Malformed(f"the header has {len(names)} cells, and this row {len(cells)}")
            row = dict(zip(names, cells, strict=False))
            yield row_document(row, text_field, id_field, number, file)


def _column_names(header: Header) -> list[str]:
    """A column may have no name, as pandas' index has none."""
    cells = [cell.strip() for cell in header.cells]
    while not cells[-1]:
        cells.pop()
    names = [cell or f"column_{number}" for number, cell in enumerate(cells, 1)]
    name, uses = Counter(names).most_common(1)[0]
    if uses > 1:
        raise Malformed(f"{uses} columns are called {quote(name)}")
    return names


def _rows(lines: Iterator[str], header: Header, file: InputFile) -> Iterator[list[str]]:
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
