"""Group the rows of a file of token columns into sentences."""

import sys
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from typing import NamedTuple

from deepexhaustive.formats.common.display import quote
from deepexhaustive.formats.common.source import Malformed, Source
from deepexhaustive.formats.rows import SAMPLE, Shape, document_marker, find_shape, is_tagged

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
    tabs = sum("\t" in line for line in head) > sum(" " in x for x in head if x[:1] != "#")
    block, headings, started = Block([], 0, (0, "")), 0, False
    for number, line in enumerate(chain(head, lines, [""]), 1):
        fields, id_ = shape.split(line), document_marker(line)
        if id_ is not None or not "".join(fields).strip():
            if block.rows:
                yield block
            block = Block([], 0, block.document if id_ is None else (number, id_))
        elif not block.rows and _is_comment(line, fields, tabs):
            source.notes["comments"] += 1
        elif is_tagged(fields) and len(fields) <= MAX_COLUMNS:
            if not block.rows:
                block, started = block._replace(line=number), True
            block.rows.append(tuple(map(sys.intern, fields)))
        elif not started and headings < _MAX_HEADINGS and _is_heading(head, number, shape):
            headings += 1
            source.notes[f"the heading {quote(line)}"] += 1
        else:
            source.line = number
            raise Malformed(f"expected a token and a tag such as O or B-DNA, not {quote(line)}")


def _is_comment(line: str, fields: list[str], tabs: bool) -> bool:
    """`#` is a token too, and a comment may end in what looks like a tag."""
    as_prose = "\t" not in line and (tabs or " = " in line)
    return line.startswith(("#", '"#')) and (as_prose or not is_tagged(fields))


def _is_heading(head: list[str], number: int, shape: Shape) -> bool:
    return any(is_tagged(shape.split(line)) for line in head[number:])


def split_by_number(block: Block, column: int) -> Iterator[Block]:
    """Spreadsheets have no blank lines: a column numbers either tokens or sentences."""
    numbers = [row[min(column, len(row) - 1)] for row in block.rows]
    repeats = sum(b in (a, "") for a, b in pairwise(numbers))
    of_sentences = repeats >= len(numbers) / 2
    starts = [
        position
        for position, (a, b) in enumerate(pairwise(numbers), 1)
        if (b not in (a, "") if of_sentences else b == numbers[0] != a)
    ]
    for start, end in pairwise([0, *starts, len(numbers)]):
        yield Block(block.rows[start:end], block.line + start, block.document)
