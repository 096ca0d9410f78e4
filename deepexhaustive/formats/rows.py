"""The rows of a file of token columns: what separates their fields, and which hold a token."""

import csv
import re
from collections.abc import Sequence

from deepexhaustive.formats.tags import is_tag

DOCUMENT_MARKER = re.compile(r"-DOCSTART-|###(?=[^\s#])(\S+)\s*$|# ?newdoc\b(?: id = (.*))?")
_SEPARATORS = ("\t", " ", ",", ";", "|")


def split(line: str, separator: str) -> list[str]:
    """A row's fields, without the empty ones at its end."""
    if separator in ",;" and len(line) < csv.field_size_limit():
        fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    elif separator in "\t " and "\t" not in line.strip(" \t"):
        fields = re.findall("[^ \t]+", line)
    else:
        fields = line.split("\t" if separator == " " else separator)
    # Quotes are tokens here, but a spreadsheet saves a lone one as four.
    fields = ['"' if field == '""""' else field.strip(" \t") for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def is_tagged(fields: Sequence[str]) -> bool:
    return len(fields) > 1 and is_tag(fields[-1])


def find_separator(lines: Sequence[str]) -> str:
    """The separator with which most lines end in a tag."""
    return max(_SEPARATORS, key=lambda mark: sum(is_tagged(split(line, mark)) for line in lines))


def looks_like_columns(lines: Sequence[str]) -> bool:
    """Whether these are token rows, and not short lines of prose such as "Blood group O"."""
    lines = [line for line in lines[:500] if line.strip(" \t,;") and not line.startswith("#")]
    lines = [line for line in lines if not DOCUMENT_MARKER.match(line)]
    separator = find_separator(lines)
    rows = {line: split(line, separator) for line in lines}
    tagged = [line for line in lines if is_tagged(rows[line])]
    if len(tagged) <= len(lines) / 2:
        return False
    if all("\t" in line for line in tagged):
        return True
    tags = [rows[line][-1] for line in tagged]
    even = len({len(rows[line]) for line in tagged}) <= 1 + len(tagged) // 10
    outside = sum(tag in "Oo" for tag in tags)
    return even and len(tags) >= 3 and outside > 0 and (outside < len(tags) or outside >= 10)
