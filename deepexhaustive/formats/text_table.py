"""Read CSV and TSV with a header and a document in each row. A cell may list spans."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.formats.display import quote
from deepexhaustive.formats.input_file import InputFile, Malformed, name_of
from deepexhaustive.formats.jsonl import read_record, refuse_mentions
from deepexhaustive.formats.jsonl.dialects import JsonRecord, matches
from deepexhaustive.formats.jsonl.record import may_hold_annotation
from deepexhaustive.formats.records import expected_shape
from deepexhaustive.formats.registry import NO_MENTIONS
from deepexhaustive.formats.tables import (
    ID_FIELDS,
    TEXT_FIELDS,
    HeaderRow,
    choose_fields,
    find_field,
    find_header,
    first_rows,
    row_document,
    rows_below,
    spelling,
)

_MAX_LITERAL = 200_000  # characters; Python's parser needs hundreds of times as much memory
# The end of a list's item, and any white space that alone parts it from the next.
_ITEM = re.compile(r"""(?:(['"])(?:\\.|(?!\1).)*+\1?|[\d}])(\s++(?=['"\d{]))?""")
_NO_MENTIONS = NO_MENTIONS.format("a table of texts")


def read(file: InputFile) -> Iterator[Document]:
    if not (header := find_header(file.head(), file.options.text_fields[-1])):
        if any(line.strip(' \t,;|"') for line in file.lines()):
            raise Malformed("expected a header that names the columns at the start of the file")
        return
    rows = rows_below(header, file)
    yield from _documents(_column_names(header), rows, file)


def _documents(names: list[str], rows: Iterator[list[str]], file: InputFile) -> Iterator[Document]:
    """Once a cell has held mentions, rows are read as the JSON records that they stand for."""
    needs, header_line = file.options.needs, file.line
    reads_mentions = needs != "text" and not file.options.names_fields
    annotated = reads_mentions and "annotation_id" in names  # Label Studio's, even without spans
    fields = None if reads_mentions else _text_and_id_fields(names, header_line, file)
    unread = set[str]()
    for number, cells in enumerate(rows, 1):
        if len(cells) < len(names) or any(map(str.strip, cells[len(names) :])):
            file.reject(f"the header has {len(names)} cells, and this row {len(cells)}")
            continue
        row = dict(zip(names, cells, strict=False))
        record = {} if needs == "text" else _as_record(row)
        marked = any(record[match.mentions_key] for match in matches(record))
        if annotated := annotated or (reads_mentions and marked):
            with file.record(), expected_shape():
                _refuse_damaged_lists(record)
                if result := read_record(record, number, file):
                    yield result[1]
            continue
        fields = fields or _text_and_id_fields(names, header_line, file)
        refuse_mentions(row | record, fields[0][-1], file)
        unread.update(name for name in record if _looks_annotated(name, record))
        with file.record():
            yield row_document(row, *fields, number, file)
    if not (annotated or fields):
        _text_and_id_fields(names, header_line, file)
    for name in sorted(unread):
        file.left_out[f"any mentions in the column {quote(name)}, whose layout is unknown"] += 1
    if needs == "mentions" and not annotated:
        columns = "".join(f"; the column {quote(name)} has no known layout" for name in unread)
        raise Error(f"{name_of(file.path)}: {_NO_MENTIONS}{columns}")


def _text_and_id_fields(
    names: list[str], header_line: int, file: InputFile
) -> tuple[list[str], str | None]:
    if file.options.needs == "mentions" and not find_field(names, None, TEXT_FIELDS):
        raise Error(f"{name_of(file.path)}: {_NO_MENTIONS}")  # no --text-field could help
    line, file.line = file.line, header_line
    fields, file.line = choose_fields(names, file), line
    return fields


def _as_record(row: dict[str, str]) -> JsonRecord:
    """A row as JSON would have it: without empty cells, with lists, and with the usual keys."""
    text, id_ = find_field(row, None, TEXT_FIELDS), find_field(row, None, ID_FIELDS)
    usual = {text: "text", id_: "id"}
    record = {usual.get(name, spelling(name)): _decoded(cell) for name, cell in row.items() if cell}
    if "annotation_id" in row:
        record.setdefault("annotation_id", None)
    return record | ({"text": row[text]} if text else {})


def _decoded(cell: str) -> Any:
    """A list or dictionary as JSON, pandas or NumPy writes it. Any other cell stays text."""
    if (inner := cell.strip())[:1] + inner[-1:] in ("[]", "{}"):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
        if len(cell) <= _MAX_LITERAL:
            # NumPy prints no commas, and Python would join its strings into one.
            inner = _ITEM.sub(lambda item: item[0] + "," * bool(item[2]), inner)
            with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                return json.loads(json.dumps(ast.literal_eval(inner)))
    return cell


def _refuse_damaged_lists(record: JsonRecord) -> None:
    """Spreadsheets cut long cells short."""
    for name, cell in record.items():
        if name != "text" and isinstance(cell, str) and re.match(r"\s*\[\s*[{\[(]", cell):
            raise Malformed(f"the list in the column {quote(name)} is cut short or damaged")


def _looks_annotated(name: str, record: JsonRecord) -> bool:
    if name in ("start", "start_offset", "begin"):  # a row for each mention
        return str(record[name]).isdecimal() and not record.keys().isdisjoint(("label", "type"))
    return isinstance(record[name], list | dict) and may_hold_annotation({name: record[name]})


def _column_names(header: HeaderRow) -> list[str]:
    """A column may have no name, as pandas' index has none."""
    cells = [cell.strip() for cell in header.cells]
    while not cells[-1]:
        cells.pop()
    names = [cell or f"column_{number}" for number, cell in enumerate(cells, 1)]
    name, uses = Counter(names).most_common(1)[0]
    if uses > 1:
        raise Malformed(f"{uses} columns are called {quote(name)}")
    return names


def looks_like_table(head: str) -> bool:
    """Whether a header names a column of texts of several words, and the rows fit that header."""
    header = find_header(head, None)
    if not header or len(header.cells) < 2 or find_field(header.cells, None, ("word", "token")):
        return False
    if not (field := find_field(header.cells, None, TEXT_FIELDS)):
        return False
    rows = [row.cells for row in first_rows(head, header.separator) if row.line > header.line]
    rows = rows[:-1] or rows  # the last may be cut short
    if any(len(row) != len(header.cells) for row in rows):
        return False
    return sum(" " in row[header.cells.index(field)].strip() for row in rows) > len(rows) / 2
