"""Group the rows of a file of token columns into blocks, which are usually its sentences."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator, MutableSequence
from itertools import chain, islice
from sys import intern
from typing import NamedTuple

from deepexhaustive.formats.columns.repairs import even_out, token_column, usual_spellings
from deepexhaustive.formats.columns.rows import (
    MAX_COLUMNS,
    SAMPLE,
    WHITE_SPACE,
    Row,
    document_marker,
    find_sentence_layout,
    find_separator,
    is_blank,
    is_sentence_marker,
    is_tagged,
    split,
)
from deepexhaustive.formats.display import quote
from deepexhaustive.formats.input_file import InputFile, Malformed, OverLimit

WORD_HEADING = re.compile(r"(?i)(?:token|word|form)s?")
_HEADING = re.compile(r"(?i)(?:\w+[ _-])?(?:token|word|form|text|tag|label|ner?|entity|class)s?")
_LIKE_A_TAG = re.compile(r"\b[OBI]\b|[BI]_|_[BI]")
_MAX_HEADINGS = 3
_HEAD = 4 * SAMPLE  # lines


class Block(NamedTuple):
    """Rows and the line of each. `document` is the line of its marker, or 0, and its id."""

    document: tuple[int, str]
    rows: list[Row]
    lines: MutableSequence[int]


def read_blocks(file: InputFile) -> tuple[Row, list[Block]]:
    """The columns' names, if a heading gives them, and the runs of rows between blank lines."""
    file.load()
    numbers, lines = array("I"), []
    for number, line in _lines_of_tokens(file):
        numbers.append(number)
        lines.append(intern(line))
    classified = _classify_all(lines, file)
    headings = _headings([classified[line] for line in lines[:_HEAD]], file)
    blocks: list[Block] = []
    document, ended = (0, ""), True
    for number, line in zip(numbers, lines, strict=True):
        kind, row = classified[line]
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
            file.line = number
            if kind == "wide":
                raise OverLimit(f"a row has more than the limit of {MAX_COLUMNS} columns")
            file.reject(
                f"expected a token and a tag such as O or B-DNA, not {quote(line)}", counted=True
            )
    return headings[-1] if headings else (), blocks


def _lines_of_tokens(file: InputFile) -> Iterator[tuple[int, str]]:
    """Each line with its number. One that is a whole sentence becomes a line for each token."""
    lines = file.lines()
    head = list(islice(lines, _HEAD))
    rows_of = find_sentence_layout(head)
    for number, line in enumerate(chain(head, lines), 1):
        file.findings.records += (is_filled := not is_blank(line))
        if not (rows_of and is_filled) or document_marker(line) is not None:
            yield number, line
            continue
        try:
            yield from ((number, "\t".join(row)) for row in (*rows_of(line), ()))
        except Malformed as problem:
            if line.startswith("#"):
                file.left_out["comments"] += 1
            elif number <= _MAX_HEADINGS and not _LIKE_A_TAG.search(line):
                file.left_out[f"the heading {quote(line.strip())}"] += 1
            else:
                file.line = number
                file.reject(f"{problem}, not {quote(line)}", counted=True)


def _classify_all(lines: list[str], file: InputFile) -> dict[str, tuple[str, Row]]:
    """The kind and the fields of each distinct line, of which there are far fewer than lines."""
    head, counts = lines[:_HEAD], Counter(lines)
    separator = find_separator(head) or WHITE_SPACE
    has_tabs = sum("\t" in line for line in head) > sum(" " in x for x in head if x[:1] != "#")
    classified = {line: _classify(line, separator, has_tabs) for line in counts}
    rows = {
        line: row
        for line, (kind, row) in classified.items()
        if kind == "row" or (kind == "untagged" and ("\t" in line.rstrip() or not has_tabs))
    }
    for line in [line for line in head if line in rows][:_MAX_HEADINGS]:
        if classified[line][0] != "row" and line in rows and _is_heading(rows[line], rows):
            del rows[line]
    word = token_column([rows[line] for line in head if line in rows])
    even_out(rows, counts, word, separator, file)
    counted: Counter[Row] = Counter()
    for line, row in rows.items():
        counted[row] += counts[line]
    spellings = usual_spellings(counted, word)
    width = len(max(counted, key=counted.__getitem__, default=()))
    hashes = {line: row for line, (kind, row) in classified.items() if kind == "hash"}
    for line, row in (rows | hashes).items():
        if spellings and len(row) <= width:  # in a longer row, any word could pass for a bare type
            row = tuple(spellings.get(k, {}).get(field, field) for k, field in enumerate(row))
        if row != classified[line][1] and (line in rows or is_tagged(row)):
            classified[line] = "row" if is_tagged(row) else "untagged" if row else "unclear", row
    return classified


def _is_heading(row: Row, rows: dict[str, Row]) -> bool:
    """Whether a row names the columns, and is not a token with a bare type."""
    uses = sum(other[-1] == row[-1] for other in rows.values())
    return uses == 1 and any(map(_HEADING.fullmatch, row))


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
    if not (width := next((len(row) for kind, row in head if kind == "row"), 0)):
        return []
    headings: list[Row] = []
    for kind, row in head:
        if kind == "row" or (kind == "untagged" and len(row) == width and _has_filler(row)):
            break
        if kind == "untagged" and len(headings) < _MAX_HEADINGS:
            headings.append(row)
            if not any(map(WORD_HEADING.fullmatch, row)):
                file.left_out[f"the heading {quote(' '.join(row))}"] += 1
    return headings
