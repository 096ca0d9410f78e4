"""Group the rows of a file of token columns into sentences."""

import sys
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from typing import NamedTuple

from deepexhaustive.formats.display import quote
from deepexhaustive.formats.rows import SAMPLE, Shape, document_marker, find_shape, is_tagged
from deepexhaustive.formats.source import Malformed, Source

MAX_COLUMNS = 100
_MAX_HEADINGS = 3


class Block(NamedTuple):
    """Rows on consecutive lines from `line`. `document` is its marker's line, or 0, and its id."""

    rows: list[tuple[str, ...]]
    line: int
    document: tuple[int, str]


def read_blocks(source: Source) -> Iterator[Block]:
    """The runs of rows between blank lines, without comments or a heading."""
    lines = source.lines()
    head = list(islice(lines, SAMPLE))
    shape = find_shape(head) or Shape("\t")
    source.notes["columns after the tags"] += shape.taken.stop is not None
    block, headings, started = Block([], 0, (0, "")), 0, False
    for number, line in enumerate(chain(head, lines, [""]), 1):
        fields, id_ = shape.split(line), document_marker(line)
        if id_ is not None or not "".join(fields).strip():
            if block.rows:
                yield block
            block = Block([], 0, block.document if id_ is None else (number, id_))
        elif is_tagged(fields) and len(fields) <= MAX_COLUMNS:
            if not block.rows:
                block, started = block._replace(line=number), True
            block.rows.append(tuple(map(sys.intern, fields)))
        elif line.startswith(("#", '"#')) and not block.rows:
            source.notes["comments"] += 1
        elif not started and headings < _MAX_HEADINGS and _is_heading(head, number, shape):
            headings += 1
            source.notes[f"the heading {quote(line)}"] += 1
        else:
            source.line = number
            raise Malformed(f"expected a token and a tag such as O or B-DNA, not {quote(line)}")


def _is_heading(head: list[str], number: int, shape: Shape) -> bool:
    return any(is_tagged(shape.split(line)) for line in head[number:])


def split_by_number(block: Block) -> Iterator[Block]:
    """Spreadsheets have no blank lines: the first column numbers either tokens or sentences."""
    numbers = [row[0] for row in block.rows]
    repeats = sum(b in (a, "") for a, b in pairwise(numbers))
    of_sentences = repeats >= len(numbers) / 2
    starts = [
        position
        for position, (a, b) in enumerate(pairwise(numbers), 1)
        if (b not in (a, "") if of_sentences else b == numbers[0] != a)
    ]
    for start, end in pairwise([0, *starts, len(numbers)]):
        yield Block(block.rows[start:end], block.line + start, block.document)
