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
from functools import lru_cache
from itertools import chain, islice

from deepexhaustive.documents import MENTION_COLUMNS, Document, Mention, fields_apart_from
from deepexhaustive.formats.counts import count_names
from deepexhaustive.formats.display import quote, visible
from deepexhaustive.formats.mentions import text_of
from deepexhaustive.formats.tables import COUNT_COLUMNS, as_text
from deepexhaustive.text.tokens import split_sentences

log = logging.getLogger(__name__)

_BYTE_ORDER_MARK = "\ufeff"  # without it, Excel does not read UTF-8
_LONGEST_CELL, _MOST_ROWS = 32_767, 1_048_576  # Excel's limits
_MOST_CONTEXT = 1000  # characters on each side, or a text without full stops would fill every row
_ROWS_AT_ONCE = 50

_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
# A spreadsheet that splits rows at semicolons ignores our quotes, and starts a cell after each one.
_THEN_A_FORMULA = rf"""(?=[\s"']*=|["']*[{re.escape("".join(_FORMULA_STARTS))}])"""
# A spreadsheet knows a month by three or more letters of its name in the user's language.
_MONTH_NAMES = """
    january february march april may june july august september october november december
    januar februar märz mrz mai juni juli oktober dezember maart mrt mei augustus maj
    janvier février mars avril juin juillet août septembre octobre novembre décembre
    enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
    gennaio maggio giugno luglio settembre ottobre fevereiro outubro
"""
_MONTHS = {name[:end] for name in _MONTH_NAMES.split() for end in range(3, len(name) + 1)}
_LETTERS = re.compile(r"[^\W\d_]+")
# The letters of 2310009E13, 2020-01-05T10:00, 5 pm and 5 p.
_OF_NUMBERS = re.compile(r"(?<=[\d.])[et](?=[+-]?\d)|(?<=\d) ?[ap]m$|(?<=\d) [ap]$")
# Truth values, errors, and what pandas takes for a gap.
_VALUES = re.compile(r"true|false|wahr|falsch|vrai|faux|#.*|na|n/a|nan|<na>|null|none")
# Such as a PMID or a year, which a spreadsheet shows as it is written.
_PLAIN_NUMBER = re.compile(r"0|(?=.{1,11}$)-?(?:[1-9][0-9]*|0(?=\.))(?:\.[0-9]*[1-9])?")
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?")


def mentions_csv(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    """Each mention with its sentence and its document's fields."""
    header, with_fields = _table(documents, (*MENTION_COLUMNS, "sentence"), left_out)

    def rows(document: Document, fields: list[object]) -> Iterator[list[object]]:
        id_, *cells = map(_field_cell, [document.id, *fields])
        for m, sentence in zip(document.mentions, _sentences(document), strict=True):
            yield [id_, *_cells(m, document, _text_cell), _text_cell(sentence), *cells]

    return _csv(header, (rows(*pair) for pair in with_fields), left_out)


def counts_csv(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    """Each name with its counts, spellings and documents."""
    rows = (
        [_text_cell(text), _text_cell(type_), mentions, len(ids), _list(spellings), _list(ids)]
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


def from_text_cell(cell: str) -> str:
    """The text of a cell of our CSV, without the apostrophes that protect it."""
    cell = re.sub(f";'{_THEN_A_FORMULA}", ";", cell) if ";'" in cell else cell
    return cell[1:] if cell.startswith("'") and _needs_apostrophe(cell[1:]) else cell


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
    return text if is_number else _text_cell(text)


def _list(items: list[str]) -> str:
    """A list that starts with a number needs no apostrophe, since its bars make it text."""
    cell = _text_cell(" | ".join(items))
    return cell.removeprefix("'") if re.fullmatch(r"[1-9]\d{0,10}", items[0]) else cell


@lru_cache(maxsize=1024)  # types and sentences occur again and again
def _text_cell(text: str) -> str:
    """The text on one line, after an apostrophe if it could be taken for anything but text."""
    text = re.sub(f";{_THEN_A_FORMULA}", ";'", visible(text))
    return f"'{text}" if _needs_apostrophe(text) else text


def _needs_apostrophe(text: str) -> bool:
    text = text.strip().lower()
    if text.startswith((*_FORMULA_STARTS, "'")) or _VALUES.fullmatch(text):
        return True
    words = _LETTERS.finditer(_OF_NUMBERS.sub(" ", text))
    return all(word[0] in _MONTHS for word in words) and any(map(str.isdecimal, text))


def _csv(
    header: list[str], groups: Iterable[Iterator[list[object]]], left_out: Counter[str]
) -> Iterator[str]:
    """Each group of rows is written without waiting for the next, and a large one in pieces."""
    yield _BYTE_ORDER_MARK + _csv_line(map(_text_cell, header), left_out)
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
