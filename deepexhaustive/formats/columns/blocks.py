"""Group the rows of a file of token columns into blocks, which are usually its sentences."""

import re
from array import array
from collections.abc import Iterator, MutableSequence
from functools import lru_cache, partial
from itertools import chain, islice
from typing import NamedTuple

from deepexhaustive.formats.columns.rows import (
    MAX_COLUMNS,
    SAMPLE,
    WHITE_SPACE,
    Row,
    document_marker,
    find_separator,
    is_sentence_marker,
    is_tagged,
    split,
)
from deepexhaustive.formats.common.display import quote
from deepexhaustive.formats.common.input_file import InputFile, OverLimit

WORD_HEADING = re.compile(r"(?i)(?:token|word|form)s?")
_MAX_HEADINGS = 3


class Block(NamedTuple):
    """Rows and the line of each. `document` is the line of its marker, or 0, and its id."""

    document: tuple[int, str]
    rows: list[Row]
    lines: MutableSequence[int]


def read_blocks(file: InputFile) -> tuple[Row, list[Block]]:
    """The columns' names, if a heading gives them, and the runs of rows between blank lines."""
    file.load()
    lines = file.lines()
    head = list(islice(lines, 4 * SAMPLE))
    separator = find_separator(head) or WHITE_SPACE
    has_tabs = sum("\t" in line for line in head) > sum(" " in x for x in head if x[:1] != "#")
    # Most lines occur many times, so this saves both time and memory.
    classify = lru_cache(1 << 16)(partial(_classify, separator=separator, has_tabs=has_tabs))
    headings = _headings([classify(line) for line in head], file)
    blocks: list[Block] = []
    document, ended = (0, ""), True
    for number, line in enumerate(chain(head, lines), 1):
        kind, row = classify(line)
        if kind == "row" or (kind == "untagged" and row not in headings and _has_filler(row)):
            if ended:
                blocks.append(Block(document, [], array("I")))
            blocks[-1].rows.append(row)
            blocks[-1].lines.append(number)
            ended = False
        elif kind == "document":
            document, ended = (number, row[0]), True
        elif kind == "break" or row in headings:  # files that were joined repeat their heading
            ended = True
        elif kind == "comment" or (kind == "hash" and ended):
            file.left_out["comments"] += 1
        else:
            reached, file.line = file.line, number
            if kind == "wide":
                raise OverLimit(f"a row has more than the limit of {MAX_COLUMNS} columns")
            file.reject(f"expected a token and a tag such as O or B-DNA, not {quote(line)}")
            file.line = reached
    return headings[-1] if headings else (), blocks


def _classify(line: str, separator: str, has_tabs: bool) -> tuple[str, Row]:
    """What kind of line this is, and its fields. `#` may start a comment, or be a token."""
    if (id_ := document_marker(line)) is not None:
        return "document", (id_,)
    row = split(line, separator)
    if not "".join(row).strip() or is_sentence_marker(line):
        return "break", ()
    if line.startswith(("#", '"#')):
        # A comment may end in what looks like a tag.
        if "\t" not in line.rstrip() and (" = " in line or (has_tabs and " " in line)):
            return "comment", ()
        if not is_tagged(row) and not _has_filler(row):
            return "hash", row
    if len(row) > MAX_COLUMNS:
        return "wide", ()
    return "row" if is_tagged(row) else "untagged", row


def _has_filler(row: Row) -> bool:
    """Whether a row without tags has something in their place."""
    return any(field in ("_", "-", "0") for field in row[1:])


def _headings(head: list[tuple[str, Row]], file: InputFile) -> list[Row]:
    """The lines of title and of column names above the first row."""
    headings = list(_until_first_row(head))[:_MAX_HEADINGS]
    if not any(kind == "row" for kind, _ in head):
        return []
    for row in headings:
        if not any(map(WORD_HEADING.fullmatch, row)):
            file.left_out[f"the heading {quote(' '.join(row))}"] += 1
    return headings


def _until_first_row(head: list[tuple[str, Row]]) -> Iterator[Row]:
    width = next((len(row) for kind, row in head if kind == "row"), 0)
    for kind, row in head:
        if kind == "row" or (kind == "untagged" and len(row) == width and _has_filler(row)):
            return
        if kind == "untagged":
            yield row
