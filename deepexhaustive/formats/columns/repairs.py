"""Repair irregular rows of token columns, going by the file's other rows."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from deepexhaustive.formats.columns.rows import (
    CHUNK_TYPES,
    Row,
    count_values,
    is_numbering,
    may_have_bare_types,
)
from deepexhaustive.formats.input_file import InputFile
from deepexhaustive.formats.tags import FILLERS, as_tag, holds_tags, is_typed, is_unusual_tag

_WORD_OF_A_TYPE = re.compile(r"(?:[^\W\d_]|[&/()'-])+|\d")  # and not a link, an id or a score
_LIKE_A_TAG = re.compile(r"[A-Z](?:-.*)?|o")
_JOINED = "rows with more fields than the others ({count}) were read as tokens of several words"


def even_out(
    rows: dict[str, Row], counts: Counter[str], word: int, separator: str, file: InputFile
) -> None:
    """Repair rows of unusual width, in which a token or a type holds the separator.

    `word` is the column of the tokens. A row that is in doubt is emptied.
    """
    if len(widths := set(map(len, rows.values()))) == 1 and 1 not in widths:
        return
    _join_types(rows, counts)
    width = _usual(len, rows, counts)
    regular = {line: row for line, row in rows.items() if len(row) == width}
    first_tag = _usual(_first_tag, regular, counts)
    columns = [*count_values(Counter(regular.values())), Counter()]
    for line, row in rows.items():
        if len(row) == width - 1 and line[0] in " \t" and not word:
            rows[line] = ("", *row)
        elif len(row) > width > word:
            after = word + 1 + len(row) - width
            token = (" " if separator == "\t" else separator).join(row[word:after])
            joined, surplus = (*row[:word], token, *row[after:]), set(row[word + 1 : after])
            moves_tags = _first_tag(row) != first_tag or 0 <= first_tag < word
            if moves_tags and _first_tag(joined) == first_tag and (words := surplus - {*FILLERS}):
                rows[line] = joined if words.isdisjoint(columns[word + 1]) else ()
                file.findings.warnings[_JOINED] += counts[line] * bool(rows[line])


def _usual(measure: Callable[[Row], int], rows: dict[str, Row], counts: Counter[str]) -> int:
    """The commonest value of a measure among the file's rows."""
    numbers: Counter[int] = Counter()
    for line, row in rows.items():
        numbers[measure(row)] += counts[line]
    return max(numbers, key=lambda number: (numbers[number], -number), default=0)


def _first_tag(row: Row) -> int:
    return next((k for k, field in enumerate(row) if field == "O" or is_typed(field)), -1)


def _join_types(rows: dict[str, Row], counts: Counter[str]) -> None:
    """Words after a tag belong to its type, if that gives all the rows one width."""
    width = _usual(len, {line: row for line, row in rows.items() if row[-1] == "O"}, counts)
    mended = {}
    for line, row in rows.items():
        if len(row) > width > 1 and "\t" not in line and " " in line:
            fields = list(row[:width])
            for field in row[width:]:
                is_word = _WORD_OF_A_TYPE.fullmatch(field) and field != row[0]
                if is_typed(fields[-1]) and is_word and not holds_tags(field):
                    fields[-1] += f" {field}"
                elif is_typed(fields[-1]) and not holds_tags(field):
                    return  # a column that only mentions fill
                else:
                    fields.append(field)
            mended[line] = tuple(fields)
    rows |= mended


def token_column(sample: Sequence[Row]) -> int:
    """The first column that neither numbers the rows nor has the most tags."""
    columns = count_values(Counter(sample))
    tags = [sum(n for field, n in column.items() if holds_tags(field)) for column in columns]
    unnumbered = [k for k in range(len(columns)) if not is_numbering(k, sample)]
    return next(iter([k for k in unnumbered if tags[k] < max(tags)] or unnumbered), 0)


def usual_spellings(rows: Counter[Row], word: int) -> dict[int, dict[str, str]]:
    """For each column of tags such as DNA-B, or of bare types, each as it is usually written."""
    spellings, bare, has_prefixes = {}, {}, False
    for k, column in enumerate(count_values(rows)):
        named = Counter({f: n for f, n in column.items() if f not in ("O", *FILLERS)})
        unusual = Counter({f: n for f, n in named.items() if is_unusual_tag(f)})
        prefixed = {f: n for f, n in named.items() if f.startswith(("B-", "I-", "S-", "U-"))}
        if k == word:  # in a tiny file, this may be the tags after all
            has_prefixes |= sum(prefixed.values()) > named.total() / 2
        elif unusual.total() > max(named.total() / 2, sum(prefixed.values())):
            spellings[k] = {field: as_tag(field) for field in unusual}
        elif prefixed:
            has_prefixes |= any(field[2:] not in CHUNK_TYPES for field in prefixed)
        elif may_have_bare_types(column, rows):
            like_tags = sum(
                n for f, n in named.items() if holds_tags(f) or _LIKE_A_TAG.fullmatch(f)
            )
            if like_tags < named.total() / 2:
                bare[k] = {f: as_tag(f) if "|" in f else f"I-{f}" for f in named if f != "o"}
    # Beside real tags, a column of O and other words more likely holds links than types.
    return spellings if spellings or has_prefixes else bare
