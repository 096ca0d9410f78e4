"""A table with one mention per row, for spreadsheets."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator

from deepexhaustive.documents import Document
from deepexhaustive.formats.common.display import visible
from deepexhaustive.formats.common.mentions import text_of


def render(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    yield "document\tstart\tend\ttype\ttext\tscore\tfragments\n"
    for document in documents:
        rows = io.StringIO()
        csv.writer(rows, delimiter="\t", lineterminator="\n").writerows(
            (
                _as_text(document.id),
                mention.start,
                mention.end,
                _as_text(mention.type),
                _as_text(text_of(mention, document.text)),
                "" if mention.score is None else f"{mention.score:.4f}",
                ";".join(f"{start} {end}" for start, end in mention.fragments),
            )
            for mention in document.mentions
        )
        yield rows.getvalue()


def _as_text(cell: str) -> str:
    """An apostrophe stops a spreadsheet from running what looks like a formula."""
    cell = visible(cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
