"""The fields of a table of texts in CSV, Parquet or JSON: choosing, reading and writing them."""

import base64
import csv
import io
import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from deepexhaustive.document_checks import is_missing
from deepexhaustive.documents import MENTION_COLUMNS, Document
from deepexhaustive.formats.input_file import MAX_RECORD, InputFile, Malformed, OverLimit
from deepexhaustive.runtime.display import listing, quote

# The names that need no flag, best first.
TEXT_FIELDS = ("text", "abstract", "abstract_text", "full_text", "sentence", "content", "body")
ID_FIELDS = ("doc_id", "doc_key", "id", "orig_id", "org_id", "document_id", "pmid", "pmcid", "doi")
_TITLE_FIELDS = ("title", "article_title", "articletitle", "document_title", "paper_title")
_WHOLE_TEXTS = ("text", "sentence")  # to which no title is added
COUNT_COLUMNS = ("text", "type", "mentions", "documents")


def find_field(names: Collection[str], given: str | None, obvious: Sequence[str]) -> str | None:
    """The field named `given` or else the first of `obvious`, ignoring case and spacing."""
    if given in names:
        return given
    by_spelling = {spelling(name): name for name in reversed(list(names))}
    wanted = obvious if given is None else [spelling(given)]
    return next((by_spelling[name] for name in wanted if name in by_spelling), None)


def choose_fields(names: Collection[str], file: InputFile) -> tuple[list[str], str | None]:
    """The names of the text's fields and, if there is one, of the id's."""
    given_texts, given_id = file.options.text_fields, file.options.id_field
    for given in filter(None, (*given_texts, given_id)):
        if find_field(names, given, ()) is None:
            raise Malformed(f"no field is called {quote(given)}; the fields are {_listed(names)}")
    texts = [find_field(names, given, TEXT_FIELDS) for given in given_texts]
    if file.options.text_field is None:
        refuse_table_of_mentions(names)
        if spelling(texts[0] or "") not in _WHOLE_TEXTS:
            texts.insert(0, find_field(names, None, _TITLE_FIELDS))
    if texts[-1] is None:
        raise Malformed(
            f"name the field of the text with --text-field; the fields are {_listed(names)}. "
            "If this is no table, --from text reads it as it is"
        )
    return [name for name in texts if name is not None], find_field(names, given_id, ID_FIELDS)


def refuse_table_of_mentions(names: Iterable[str]) -> None:
    """Our TSV and Parquet have a column `text` too, but it contains mentions and not documents."""
    names = tuple(names)
    if names[:6] == MENTION_COLUMNS[:6] or names[:4] == COUNT_COLUMNS:
        raise Malformed("this table lists mentions without their documents, so it is not read back")


def row_document(
    row: Mapping[str, Any],
    text_fields: list[str],
    id_field: str | None,
    number: int,
    file: InputFile,
) -> Document:
    """A row without a text is an empty document, so that outputs line up with the table.

    Several texts are paragraphs, and all but the last, such as a title, stay fields too.
    """
    for name in text_fields:
        if not (isinstance(row[name], str) or is_missing(row[name])):
            raise Malformed(f"the field {quote(name)} is {quote(row[name])}, which is not text")
    text = "\n\n".join(row[name] for name in text_fields if row[name] and not is_missing(row[name]))
    file.findings.warnings["rows without a text ({count}) are empty documents"] += not text.strip()
    id_ = number if id_field is None else row[id_field]
    if is_missing(id_) or is_no_id(str(id_)):
        file.findings.warnings["rows without an id ({count}) are called row-NUMBER"] += 1
        id_ = f"row-{number}"
    if isinstance(id_, float) and id_.is_integer():  # pandas makes floats of numbers with gaps
        id_ = int(id_)
    fields = {name: value for name, value in row.items() if name not in (text_fields[-1], id_field)}
    return Document(str(id_).strip(), text, fields=fields)


def is_no_id(cell: str) -> bool:
    """Whether a cell is blank, or has what R, pandas or a spreadsheet writes for a gap."""
    return cell.strip().lower() in (
        "",
        "-",
        "?",
        "na",
        "n/a",
        "#n/a",
        "<na>",
        "nan",
        "null",
        "none",
    )


def spelling(name: str) -> str:
    """A name in lower case, with underscores between its words."""
    return "_".join(name.lower().replace("-", " ").split())


def _listed(names: Collection[str]) -> str:
    return listing(map(quote, names), 30) or "none"


def as_json(value: Any) -> Any:
    """The value in the types that JSON has. A gap becomes null."""
    encoded = json.dumps(value, default=_simpler, skipkeys=True)
    return json.loads(encoded, parse_constant=lambda _: None)


def as_text(value: Any) -> str:
    """The value for one cell: lists and objects as JSON, and a gap as nothing."""
    value = value if isinstance(value, str) else as_json(value)
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def _simpler(value: Any) -> Any:
    if is_missing(value):
        return None
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return value.tolist() if hasattr(value, "tolist") else str(value)


SEPARATORS = "\t,;|"
NO_SEPARATOR = "\x1f"  # for a single column, in which a comma needs no quotes
_ROWS_TO_TRY = 20


class HeaderRow(NamedTuple):
    """The cells that name the columns, and the line on which they end, from 1."""

    cells: list[str]
    separator: str
    line: int


def rows_below(header: HeaderRow, file: InputFile, has_quotes: bool = True) -> Iterator[list[str]]:
    """Skip to the end of the header at once, and then read the rows lazily."""
    lines = file.lines(keep_ends=True)
    above = list(islice(lines, header.line))[:-1]
    file.left_out["lines above the header"] += sum(bool(x.strip(' \t\r\n,;|"')) for x in above)
    return _rows(lines, header, file, '"' if has_quotes else None)


def _rows(
    lines: Iterator[str], header: HeaderRow, file: InputFile, quotechar: str | None
) -> Iterator[list[str]]:
    """Each row that contains anything, with `file.line` at its first line."""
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
    rows = csv.reader(
        measured(),
        delimiter=header.separator,
        quotechar=quotechar,
        skipinitialspace=spaced,
        strict=True,
    )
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
        names_title = find_field(header.cells, None, (*_TITLE_FIELDS, "ti")) is not None
        width = _width(header.cells)
        return names_text or (names_title and width > 2), width > 1, -header.line, width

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
