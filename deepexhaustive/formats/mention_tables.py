"""Write CSV and TSV: a row for each mention, or for each distinct text with its counts."""

import csv
import io
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from deepexhaustive.documents import MENTION_COLUMNS, Document, Mention, fields_apart_from
from deepexhaustive.formats.display import quote, visible
from deepexhaustive.formats.mentions import text_of
from deepexhaustive.formats.spreadsheets import (
    BYTE_ORDER_MARK,
    csv_line,
    text_cell,
    warn_if_too_many,
)
from deepexhaustive.formats.tables import COUNT_COLUMNS, as_text
from deepexhaustive.text.tokens import split_sentences

_MOST_CONTEXT = 1000  # characters on each side, or a text without full stops would fill every row
# Such as a PMID or a year, which a spreadsheet shows as it is written.
_PLAIN_NUMBER = re.compile(r"0|(?=.{1,11}$)-?(?:[1-9][0-9]*|0(?=\.))(?:\.[0-9]*[1-9])?")
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?")


def mentions_csv(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    """Each mention with its sentence and its document's fields."""
    header, with_fields = _table(documents, (*MENTION_COLUMNS, "sentence"), left_out)
    yield BYTE_ORDER_MARK + csv_line(map(text_cell, header), left_out)
    rows = 0
    for document, fields in with_fields:
        id_, *cells = map(_field_cell, [document.id, *fields])
        yield "".join(
            csv_line([id_, *_cells(m, document, text_cell), text_cell(sentence), *cells], left_out)
            for m, sentence in zip(document.mentions, _sentences(document), strict=True)
        )
        rows += len(document.mentions)
    warn_if_too_many(rows)


def counts_csv(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    """The most frequent come first. Neighbouring records with one id are parts of one document."""
    mentions, holders = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    previous, held = "", set[tuple[str, str]]()
    for document in documents:
        if not document.id or document.id != previous:
            previous, held = document.id, set()
        found = [(" ".join(text_of(m, document.text).split()), m.type) for m in document.mentions]
        mentions.update(found)
        holders.update(set(found) - held)
        held.update(found)
    lines = [BYTE_ORDER_MARK + csv_line(COUNT_COLUMNS, left_out)]
    for key in sorted(mentions, key=lambda key: (-mentions[key], -holders[key], key)):
        lines.append(csv_line([*map(text_cell, key), mentions[key], holders[key]], left_out))
    yield "".join(lines)
    warn_if_too_many(len(mentions))


def mentions_tsv(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    """Programs read this too, so only what looks like a formula gets an apostrophe."""
    header, with_fields = _table(documents, MENTION_COLUMNS, left_out)
    yield _tsv_lines([map(_without_formula, header)])
    for document, fields in with_fields:
        cells = [
            cell if _NUMBER.fullmatch(cell) else _without_formula(cell)
            for cell in map(as_text, fields)
        ]
        yield _tsv_lines(
            [_without_formula(document.id), *_cells(m, document, _without_formula), *cells]
            for m in document.mentions
        )


def _table(
    documents: Iterable[Document], columns: tuple[str, ...], left_out: Counter[str]
) -> tuple[list[str], Iterator[tuple[Document, list[object]]]]:
    """A header, and each document with its values. The header has the first document's fields."""
    documents = iter(documents)
    first = list(islice(documents, 1))
    names = list(fields_apart_from(first[0], columns)) if first else []

    def values(document: Document) -> list[object]:
        fields = fields_apart_from(document, columns)
        kept = [fields.pop(name, None) for name in names]
        left_out.update(f"the field {quote(n)}, which the first document lacks" for n in fields)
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
        yield "…" * (left > start) + text[left:right] + "…" * (right < end)


def _field_cell(value: object) -> str:
    text = as_text(value)
    is_number = isinstance(value, bool | float) or _PLAIN_NUMBER.fullmatch(text)
    return text if is_number else text_cell(text)


def _tsv_lines(rows: Iterable[Iterable[object]]) -> str:
    lines = io.StringIO()
    csv.writer(lines, delimiter="\t", lineterminator="\n").writerows(rows)
    return lines.getvalue()


def _without_formula(cell: str) -> str:
    """An apostrophe stops a spreadsheet from running what looks like a formula."""
    cell = visible(cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
