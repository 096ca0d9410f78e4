"""A table with one mention per row, for spreadsheets."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from deepexhaustive.documents import MENTION_COLUMNS, Document, fields_apart_from
from deepexhaustive.formats.common.display import quote, visible
from deepexhaustive.formats.common.fields import as_text
from deepexhaustive.formats.common.mentions import text_of

_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?")


def render(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    """The header is written at once, so it has the fields of the first document."""
    documents = iter(documents)
    first = list(islice(documents, 1))
    names = list(fields_apart_from(first[0], MENTION_COLUMNS)) if first else []
    yield _lines([[*MENTION_COLUMNS, *map(_inert, names)]])
    for document in chain(first, documents):
        fields = fields_apart_from(document, MENTION_COLUMNS)
        cells = [as_text(fields.pop(name, None)) for name in names]
        cells = [cell if _NUMBER.fullmatch(cell) else _inert(cell) for cell in cells]
        left_out.update(f"the field {quote(n)}, which the first document lacks" for n in fields)
        yield _lines(
            (
                _inert(document.id),
                mention.start,
                mention.end,
                _inert(mention.type),
                _inert(text_of(mention, document.text)),
                "" if mention.score is None else f"{mention.score:.4f}",
                ";".join(f"{start} {end}" for start, end in mention.fragments),
                *cells,
            )
            for mention in document.mentions
        )


def _lines(rows: Iterable[Iterable[object]]) -> str:
    lines = io.StringIO()
    csv.writer(lines, delimiter="\t", lineterminator="\n").writerows(rows)
    return lines.getvalue()


def _inert(cell: str) -> str:
    """An apostrophe stops a spreadsheet from running what looks like a formula."""
    cell = visible(cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
