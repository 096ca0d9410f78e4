"""Read the rows of a CSV or TSV file as documents."""

import csv
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from deepexhaustive.documents import Document
from deepexhaustive.formats.common.display import quote
from deepexhaustive.formats.common.input_file import MAX_RECORD, InputFile, Malformed, OverLimit
from deepexhaustive.formats.common.text_rows import choose_fields, row_document
from deepexhaustive.formats.table.header import Header, find_header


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
