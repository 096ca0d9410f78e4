"""The rows of a file of token columns: what separates their fields, and where the tags are."""

import csv
import re
from collections.abc import Sequence
from typing import NamedTuple

from deepexhaustive.formats.tags import is_tag

SAMPLE = 500
_MARKER = re.compile(r'"?(?:-DOCSTART-|###([^\s#",;]++)[\s",;]*$|# ?newdoc\b(?: id = (.*\S))?)')


class Shape(NamedTuple):
    """How to cut a line into fields, and which of them to take so that the tags come last."""

    separator: str
    taken: slice = slice(None)

    def split(self, line: str) -> list[str]:
        separator, line = self.separator, line.rstrip(" \t")
        if separator in "\t ":
            separator = "\t" if "\t" in line.lstrip(" \t") else " "
        # Between tabs or spaces a quote is a token, unless every field is quoted.
        quoted = separator in ",;" or (len(line) > 4 and line[0] == line[-1] == '"')
        if quoted and len(line) < csv.field_size_limit():
            fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        else:
            fields = re.findall("[^ \t]+", line) if separator == " " else line.split(separator)
        fields = ['"' if field == '""""' else field.strip(" \t") for field in fields]
        while fields and not fields[-1]:
            fields.pop()
        return fields[self.taken]


_SHAPES = (
    *map(Shape, "\t,;|"),
    *(Shape(separator, slice(width)) for separator in "\t,;" for width in range(8, 1, -1)),
    *(Shape(separator, slice(None, None, -1)) for separator in "\t,;"),
)


def document_marker(line: str) -> str | None:
    """If a line starts a document, that document's id or ""."""
    marker = _MARKER.match(line)
    return marker and (marker[1] or marker[2] or "")


def is_tagged(fields: Sequence[str]) -> bool:
    return len(fields) > 1 and is_tag(fields[-1])


def find_shape(lines: Sequence[str]) -> Shape | None:
    """The first shape in which most lines end in a tag."""
    lines = _content(lines)
    for shape in _SHAPES:
        # Only the plainest shape may rest on spaces: prose is full of them.
        rows = lines if shape == _SHAPES[0] else [x for x in lines if shape.separator in x]
        if sum(is_tagged(shape.split(line)) for line in rows) > len(lines) / 2:
            return shape
    return None


def looks_like_columns(lines: Sequence[str]) -> bool:
    """Whether these are token rows, and not short lines of prose such as "Blood group O"."""
    if not (shape := find_shape(lines)):
        return False
    lines = [line for line in _content(lines) if is_tagged(shape.split(line))]
    rows = [shape.split(line) for line in lines]
    outside = sum(row[-1] in "Oo" for row in rows)
    typed = sum(len(row[-1]) > 2 and row[-1].count(" ") < 3 for row in rows)  # not "B-cells are…"
    if shape == _SHAPES[0] and all("\t" in line for line in lines):
        return outside + typed > 0
    widths = [len(row) for row in rows]
    even = widths.count(max(widths, key=widths.count)) >= 0.9 * len(rows)
    wordy = any(field.isalpha() and field.islower() for row in rows for field in row[1:-1])
    return even and (len(rows) >= 5 or not wordy) and outside >= (1 if typed else 10)


def _content(lines: Sequence[str]) -> list[str]:
    lines = [line for line in lines[:SAMPLE] if line.strip(' \t,;"') and line[0] != "#"]
    return [line for line in lines if document_marker(line) is None]
