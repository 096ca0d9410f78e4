"""Write CSV and TSV: a row for each mention, or for each name with its counts.

A spreadsheet shows the cells of our CSV as they are: no formula runs, and SEPT9 is not a date.
"""

import csv
import io
import logging
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from deepexhaustive.documents import MENTION_COLUMNS, Document, Mention, fields_apart_from
from deepexhaustive.formats.mentions import text_of
from deepexhaustive.formats.tables import COUNT_COLUMNS, as_text
from deepexhaustive.names import count_names
from deepexhaustive.runtime.display import quote, text_cell, visible
from deepexhaustive.text.tokens import split_sentences

log = logging.getLogger(__name__)

_BYTE_ORDER_MARK = "\ufeff"  # without it, Excel does not read UTF-8
_LONGEST_CELL, _MOST_ROWS = 32_767, 1_048_576  # Excel's limits
_MOST_CONTEXT = 1000  # characters on each side, or a text without full stops would fill every row
_ROWS_AT_ONCE = 50

# Such as a PMID or a year, which a spreadsheet shows as it is written.
_PLAIN_NUMBER = re.compile(r"0|(?=.{1,11}$)-?(?:[1-9][0-9]*|0(?=\.))(?:\.[0-9]*[1-9])?")
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?")


def mentions_csv(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    """Each mention with its sentence and its document's fields."""
    header, with_fields = _table(documents, (*MENTION_COLUMNS, "sentence"), left_out)

    def rows(document: Document, fields: list[object]) -> Iterator[list[object]]:
        id_, *cells = map(_field_cell, [document.id, *fields])
        for m, sentence in zip(document.mentions, _sentences(document), strict=True):
            yield [id_, *_cells(m, document, text_cell), text_cell(sentence), *cells]

    return _csv(header, (rows(*pair) for pair in with_fields), left_out)


def counts_csv(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    """Each name with its counts, spellings and documents."""
    rows = (
        [text_cell(text), text_cell(type_), mentions, len(ids), _list(spellings), _list(ids)]
        for text, type_, mentions, spellings, ids in count_names(documents)
    )
    return _csv([*COUNT_COLUMNS, "spellings", "document_ids"], [rows], left_out)


def mentions_tsv(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    """Programs read this too, so only what looks like a formula gets an apostrophe."""
    header, with_fields = _table(documents, MENTION_COLUMNS, left_out)
    yield _tsv_lines([map(_without_formula, header)])
    for document, fields in with_fields:
        texts = map(as_text, fields)
        cells = [text if _NUMBER.fullmatch(text) else _without_formula(text) for text in texts]
        yield _tsv_lines(
            [_without_formula(document.id), *_cells(m, document, _without_formula), *cells]
            for m in document.mentions
        )


def _table(
    documents: Iterable[Document], columns: tuple[str, ...], left_out: Counter[str]
) -> tuple[list[str], Iterator[tuple[Document, list[object]]]]:
    """A header, and each document with its values. The header has the first document's fields.

    A later document may spell a field in another case, as one export has "Title" and one "title".
    """
    documents = iter(documents)
    first = list(islice(documents, 1))
    names = list(fields_apart_from(first[0], columns)) if first else []
    known, lost = set(names), ""

    def values(document: Document) -> list[object]:
        nonlocal lost
        fields = fields_apart_from(document, columns)
        others = {name.lower(): name for name in fields if name not in known}
        own = [name if name in fields else others.pop(name.lower(), name) for name in names]
        kept = [fields.pop(name, None) for name in own]
        if filled := [name for name, value in fields.items() if as_text(value)]:
            lost = lost or f"fields that the first document lacks, such as {quote(filled[0])}"
            left_out[lost] += len(filled)
        return kept

    return [*columns, *names], ((each, values(each)) for each in chain(first, documents))


def _cells(mention: Mention, document: Document, as_cell: Callable[[str], str]) -> list[object]:
    """For `MENTION_COLUMNS`, after the document's id."""
    return [
        mention.start,
        mention.end,
        as_cell(mention.type),
        as_cell(text_of(mention, document.text)),
        "" if mention.score is None else f"{mention.score:.4f}",
        as_cell(";".join(f"{start} {end}" for start, end in mention.fragments)),
    ]


def _sentences(document: Document) -> Iterator[str]:
    """The sentence of each mention, or all those that it runs over."""
    if not document.mentions:
        return
    text = document.text
    sentences = document.sentences or tuple(split_sentences(text))
    starts, ends = [s.start for s in sentences], [s.end for s in sentences]
    for m in document.mentions:
        touched = sentences[bisect_right(ends, m.start) : bisect_left(starts, m.end)] or [m]
        start, end = min(m.start, touched[0].start), max(m.end, touched[-1].end)
        left, right = max(start, m.start - _MOST_CONTEXT), min(end, m.end + _MOST_CONTEXT)
        yield ("…" if left > start else "") + text[left:right] + ("…" if right < end else "")


def _field_cell(value: object) -> str:
    text = as_text(value)
    is_number = isinstance(value, bool | float) or _PLAIN_NUMBER.fullmatch(text)
    return text if is_number else text_cell(text)


def _list(items: list[str]) -> str:
    """A list that starts with a number needs no apostrophe, since its bars make it text."""
    cell = text_cell(" | ".join(items))
    return cell.removeprefix("'") if re.fullmatch(r"[1-9]\d{0,10}", items[0]) else cell


def _csv(
    header: list[str], groups: Iterable[Iterator[list[object]]], left_out: Counter[str]
) -> Iterator[str]:
    """Each group of rows is written without waiting for the next, and a large one in pieces."""
    yield _BYTE_ORDER_MARK + _csv_line(map(text_cell, header), left_out)
    written = 0
    for rows in groups:
        while lines := [_csv_line(row, left_out) for row in islice(rows, _ROWS_AT_ONCE)]:
            written += len(lines)
            yield "".join(lines)
    if written >= _MOST_ROWS:
        log.warning("a spreadsheet will show only the first %s rows", f"{_MOST_ROWS:,}")


def _csv_line(cells: Iterable[object], left_out: Counter[str]) -> str:
    """A semicolon is quoted too, since some spreadsheets split at it as well as at commas."""
    written = []
    for cell in map(str, cells):
        if len(cell) > _LONGEST_CELL:
            left_out[f"the ends of cells of over {_LONGEST_CELL:,} characters"] += 1
            cell = cell[: _LONGEST_CELL - 1] + "…"
        is_plain = not ("," in cell or ";" in cell or '"' in cell)
        written.append(cell if is_plain else '"{}"'.format(cell.replace('"', '""')))
    return ",".join(written) + "\r\n"


def _tsv_lines(rows: Iterable[Iterable[object]]) -> str:
    lines = io.StringIO()
    csv.writer(lines, delimiter="\t", lineterminator="\n").writerows(rows)
    return lines.getvalue()


def _without_formula(cell: str) -> str:
    """An apostrophe stops a spreadsheet from running what looks like a formula."""
    cell = visible(cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
