"""Cut the lines of a file of token columns into fields, and tell such a file from prose."""

import csv
import re
import sys
from collections import Counter
from collections.abc import Sequence

from deepexhaustive.formats.common.tags import holds_tags, is_typed, stacked_tags

Row = tuple[str, ...]

MAX_COLUMNS = 100
SAMPLE = 500  # lines
FILLERS = ("", "_", "-", "0")  # what files put in a column of tags where it has none
WHITE_SPACE = "\t"  # as a separator: tabs in the lines that have some, and otherwise spaces

_DOCUMENT_MARKER = re.compile(
    r'"?(?:-DOCSTART-|###([^\s#",;]++)[\s",;]*$'
    r"|# ?(?:newdoc(?: id ?= ?([^\t]*+)|\s*$)|(?:\w+:)?doc(?:ument)?_id ?= ?([^\t]*+)))"
)
# Such as FiNER's <HEADLINE>, <s id="1">, and conlleval's -X-.
_SENTENCE_MARKER = re.compile(
    r'</?[A-Za-z][\w-]*+(?: [\w:-]++="[^"<>]*+")*+ ?/?>[\s,;]*$|-X-\s+-X-'
)


def split(line: str, separator: str) -> Row:
    """A line's fields, without the empty ones at its end."""
    line = line.rstrip(" \t")
    if separator == WHITE_SPACE and "\t" not in line.lstrip(" \t"):
        separator = " "
    # Between tabs or spaces a quote is a token, unless every field is quoted.
    quoted = separator in ",;" or (len(line) > 4 and line[0] == line[-1] == '"')
    if quoted and len(line) < csv.field_size_limit():
        fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    elif separator == " ":
        fields = re.split("[ \t]+", line.lstrip(" \t"), maxsplit=MAX_COLUMNS)
    else:
        fields = line.split(separator, MAX_COLUMNS)
    fields = ['"' if field == '""""' else field.strip(" \t") for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    if separator in ",;|" and fields[:2] == ["", ""]:  # the separator itself, as a token
        fields[:2] = [separator]
    return tuple(map(sys.intern, fields))


def is_tagged(row: Row) -> bool:
    return len(row) > 1 and any(map(holds_tags, row))


def document_marker(line: str) -> str | None:
    """If a line starts a document, that document's id or ""."""
    marker = _DOCUMENT_MARKER.match(line)
    return marker and (marker[1] or marker[2] or marker[3] or "").strip()


def is_sentence_marker(line: str) -> bool:
    return _SENTENCE_MARKER.match(line) is not None


def find_separator(lines: Sequence[str]) -> str | None:
    """The first separator with which some column holds tags in most lines."""
    if lines and lines[0].startswith("-DOCSTART-\t"):
        return WHITE_SPACE
    lines = _token_lines(lines)
    for separator, foreign in ((",", "\t"), (";", "\t"), ("|", "\t "), (WHITE_SPACE, "")):
        rows = [split(line, separator) for line in lines if separator in line or not foreign]
        # A line whose fields hold another separator was not cut at its own.
        rows = [row for row in rows if not any(mark in f for f in row[:1] for mark in foreign)]
        if _tag_column(rows, len(lines)) is not None:
            return separator
    return None


def looks_like_columns(lines: Sequence[str]) -> bool:
    """Whether these are token rows, and not short lines of prose such as "Blood group O"."""
    if not (separator := find_separator(lines)):
        return False
    lines = _token_lines(lines)
    column = _tag_column([split(line, separator) for line in lines], len(lines)) or 0
    lines = [line for line in lines if is_tagged(split(line, separator))]
    rows = [row for line in lines if len(row := split(line, separator)) > column]
    tags = [stacked_tags(row[column])[0] for row in rows]
    outside = sum(tag in ("O", "o") for tag in tags)
    typed = sum(is_typed(tag) and tag.count(" ") < 3 for tag in tags)  # not "B-cells are…"
    if separator == WHITE_SPACE and all("\t" in line for line in lines):
        return outside + typed > 0
    even = max(Counter(map(len, rows)).values()) >= 0.9 * len(rows)
    wordy = any(f.isalpha() and f.islower() and len(row) > 2 for row in rows for f in row[1:])
    return even and (len(rows) >= 5 or not wordy) and outside >= (1 if typed else 10)


def _tag_column(rows: Sequence[Row], lines: int) -> int | None:
    """Of the columns with a tag or a filler in most of `lines`, that with the most tags."""
    tags: Counter[int] = Counter()
    fillers: Counter[int] = Counter()
    for row in rows:
        for column, field in enumerate(row if len(row) > 1 else ()):
            tags[column] += holds_tags(field)
            fillers[column] += field in ("_", "-", "0")
    full = [column for column in +tags if tags[column] + fillers[column] > lines / 2]
    return max(full, key=lambda column: (tags[column], column), default=None)


def _token_lines(lines: Sequence[str]) -> list[str]:
    """The first lines that are not blank, comments or markers."""
    filled = (line for line in lines if line.strip(' \t,;"'))
    unmarked = [x for x in filled if document_marker(x) is None and not is_sentence_marker(x)]
    return ([line for line in unmarked if line[0] != "#"] or unmarked)[:SAMPLE]
