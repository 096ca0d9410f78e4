"""Read CSV and TSV with a header and a document in each row. A cell may list spans."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from deepexhaustive.documents import Document
from deepexhaustive.formats import tables
from deepexhaustive.formats.citations import keys_of_table, row_citation
from deepexhaustive.formats.input_file import InputFile, Malformed, OverLimit
from deepexhaustive.formats.jsonl import read_record, report_mentions
from deepexhaustive.formats.jsonl.dialects import JsonRecord, is_known_key, matches
from deepexhaustive.formats.jsonl.record import may_hold_annotation
from deepexhaustive.formats.records import expected_shape
from deepexhaustive.formats.registry import NO_MENTIONS
from deepexhaustive.formats.tables import HeaderRow
from deepexhaustive.runtime.display import quote

_MAX_LITERAL = 200_000  # characters; Python's parser needs hundreds of times as much memory
# The end of a list's item, and the white space that separates it from the next without a comma.
_ITEM = re.compile(r"""(?:(['"])(?:\\.|(?!\1).)*+\1?|[\d}])(\s++(?=['"\d{]))?""")
_TOKEN_LISTS = ("tokens", "words", "tokenized_text", "sentences")
_NO_MENTIONS = NO_MENTIONS.format("a table of texts")


def read(file: InputFile) -> Iterator[Document]:
    """Once a cell has listed mentions, rows are read as the JSON records that they stand for."""
    head = file.head()
    if not (header := tables.find_header(head, file.options.text_fields[-1])):
        if any(line.strip(' \t,;|"') for line in file.lines()):
            raise Malformed("expected a header that names the columns at the start of the file")
        return
    # Web of Science quotes no cells, so a title may start with a quotation mark.
    rows = tables.rows_below(header, file, has_quotes=not head.startswith("PT\tAU\t"))
    names = _column_names(header)
    named, findings = file.options.names_fields, file.findings
    sample = (dict(zip(names, cells, strict=False)) for cells in _sample(head, header))
    has_text = tables.find_field(names, None, tables.TEXT_FIELDS)
    annotated = not named and (
        "annotation_id" in names  # Label Studio's, even without spans
        or (not has_text and bool(tables.find_field(names, None, _TOKEN_LISTS)))
        or any(_has_mentions(_as_record(row)) for row in sample)
    )
    keys = None if annotated or named else keys_of_table(names)
    if not (annotated or has_text):
        findings.why_no_mentions = _NO_MENTIONS
    fields = None if annotated or keys else tables.choose_fields(names, file)
    unread, may_be_short = set[str](), False
    for number, cells in enumerate(rows, 1):
        if keys and len(cells) == 1:  # below such a line, Abstrackr's rows lack their last cells
            file.left_out["lines of one cell between the rows"] += 1
            may_be_short = True
            continue
        cells += [""] * (len(names) - len(cells)) if may_be_short else []
        if not _fits(cells, names):
            file.reject(f"the header has {len(names)} cells, and this row {len(cells)}")
            continue
        row = dict(zip(names, cells, strict=False))
        has_lists = annotated or any(cell.lstrip().startswith(("[", "{")) for cell in cells)
        record = _as_record(row) if has_lists or number == 1 else {}
        unread.update(name for name in record if _looks_annotated(name, record))
        with file.record():
            if not named:
                _refuse_long_lists(record)
                annotated = annotated or _has_mentions(record)
            if annotated:
                yield from _annotated_row(row, record, number, file)
            elif keys:
                yield row_citation(row, keys, number, file)
            elif fields:
                report_mentions(row | record, fields[0][-1], file)
                yield tables.row_document(row, *fields, number, file)
    if not annotated:
        findings.kind = "a table of citations" if keys else "a table of texts"
        findings.why_no_mentions = _NO_MENTIONS
        for name in map(quote, sorted(unread)):
            file.left_out[f"any mentions in the column {name}, whose layout is unknown"] += 1
            findings.why_no_mentions += f"; the column {name} has no known layout"


def _fits(cells: list[str], names: list[str]) -> bool:
    return len(cells) >= len(names) and not any(map(str.strip, cells[len(names) :]))


def _annotated_row(
    row: dict[str, str], record: JsonRecord, number: int, file: InputFile
) -> Iterator[Document]:
    """The cells that were not read stay fields, under their own headings."""
    with expected_shape():
        _refuse_damaged_lists(record)
        if result := read_record(record, number, file):
            unread = result[1].fields
            fields = {name: cell for name, cell in row.items() if tables.spelling(name) in unread}
            yield replace(result[1], fields=fields)


def _has_mentions(record: JsonRecord) -> bool:
    return any(record[match.mentions_key] for match in matches(record))


def _as_record(row: dict[str, str]) -> JsonRecord:
    """A row as JSON would have it: without empty cells, with lists, and with the usual keys."""
    text, id_ = (
        tables.find_field(row, None, tables.TEXT_FIELDS),
        tables.find_field(row, None, tables.ID_FIELDS),
    )
    usual = {text: "text", id_: "id"}
    record = {
        usual.get(name, tables.spelling(name)): _decoded(cell) for name, cell in row.items() if cell
    }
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


def _refuse_long_lists(record: JsonRecord) -> None:
    for name, cell in record.items():
        is_unread = isinstance(cell, str) and len(cell) > _MAX_LITERAL and name != "text"
        if is_unread and is_known_key(name) and re.match(r"""\s*\[\s*['(\[{\d]""", cell):
            raise OverLimit(
                f"the list in the column {quote(name)} is longer than the limit of "
                f"{_MAX_LITERAL:,} characters for Python's notation; write the cell as JSON"
            )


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
    """A column without a name, such as pandas' index, or with a repeated one gets its number."""
    cells = [cell.strip() for cell in header.cells]
    while not cells[-1]:
        cells.pop()
    text = tables.find_field(cells, None, tables.TEXT_FIELDS)
    if text and cells.count(text) > 1:
        raise Malformed(f"{cells.count(text)} columns are called {quote(text)}; rename one")
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = cell or f"column_{number}"
        while name in names:
            name += f"_{number}"
        names[name] = None
    return list(names)


def _sample(head: str, header: HeaderRow) -> list[list[str]]:
    return [
        row.cells for row in tables.first_rows(head, header.separator) if row.line > header.line
    ]


def looks_like_table_of_texts(head: str) -> bool:
    """Whether a header names a column of texts or is that of citations, and the rows fit it."""
    header = tables.find_header(head, None)
    if (
        not header
        or len(header.cells) < 2
        or tables.find_field(header.cells, None, ("word", "token"))
    ):
        return False
    names, rows = header.cells, _sample(head, header)
    fitting = [row for row in rows if _fits(row, names)]
    # In "Abstract, 2019" the comma is punctuation. Beside a column of ids, it is a separator.
    is_phrase = names[1].startswith(" ") or not any(map(str.isalpha, "".join(names[1:])))
    # A nameless first column is pandas' index if it counts, and otherwise an indentation.
    is_indented = not names[0] and not all(row[0].strip() for row in fitting)
    if is_indented or (is_phrase and not tables.find_field(names, None, tables.ID_FIELDS)):
        return False
    if keys_of_table(names):
        return bool(fitting)
    field = tables.find_field(names, None, tables.TEXT_FIELDS)
    texts = [row[names.index(field)] for row in fitting] if field else []
    return sum(" " in text.strip() for text in texts) > len(rows) / 2


def is_plainly_a_table(head: str) -> bool:
    """Whether the first lines all have the same three or more cells, below a row of names."""
    for separator in tables.SEPARATORS:
        rows = [row.cells for row in tables.first_rows(head, separator)]
        if len(rows) > 2 and len(rows[0]) > 2 and len(set(map(len, rows))) == 1:
            names = rows[0][1:]
            if all(name[:1].isalpha() and name.count(" ") < 3 for name in names):
                return True
    return False
