"""Read the file of `--dictionary`: a table of terms and types, or a plain list of terms."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from deepexhaustive.errors import Error
from deepexhaustive.formats.display import quote
from deepexhaustive.formats.input_file import (
    Findings,
    InputFile,
    Malformed,
    ReadOptions,
    as_path,
    name_of,
    opened,
    suffix,
    uncompressed,
)
from deepexhaustive.formats.spreadsheets import from_text_cell
from deepexhaustive.formats.tables import (
    NO_SEPARATOR,
    SEPARATORS,
    HeaderRow,
    find_field,
    first_rows,
    rows_below,
)

# The names of columns, best first.
_TYPE_NAMES = ("type", "types", "entity_type", "category", "class", "label", "tag", "kind")
_TERM_NAMES = (
    *("term", "terms", "text", "mention", "phrase", "pattern", "keyword", "word"),
    *("synonym", "symbol", "name", "entity", "label"),
)
_SEVERAL_TYPES = re.compile("[;|]")
_ADVICE = "name the columns in a first row: term and type, or only term"


class _TermColumns(NamedTuple):
    """Where the rows start, and the numbers of their two columns. A header may have no cells."""

    header: HeaderRow
    term: int
    type: int | None


def read_terms(path: Path) -> Iterator[tuple[str, str]]:
    """Each term with each of its types. The type of a term that has none is the file's name."""
    if str(as_path(path)) == "-":
        raise Error("a dictionary is a file, and not standard input")
    findings = Findings()
    with opened(path, ReadOptions(skip_bad=None), findings) as file:
        pairs = _pairs(file, _layout(file), uncompressed(path).stem)
        first = list(islice(pairs, 1))
        yield from first
        yield from pairs
    if not first:
        raise Error(f"{name_of(path)}: holds no terms")
    findings.log(name_of(path))


def _pairs(file: InputFile, layout: _TermColumns, usual_type: str) -> Iterator[tuple[str, str]]:
    header = layout.header
    rows = rows_below(header, file)
    for k, name in enumerate(header.cells):
        if name.strip() and k not in (layout.term, layout.type):
            file.left_out[f"the column {quote(name)}"] += 1
    width = len(header.cells) or 2
    in_doubt = not header.cells and header.separator in ",;|"  # a term may hold one of these
    types_of: dict[str, list[str]] = {}
    for cells in rows:
        if len(cells) != width:
            if any(map(str.strip, cells[width:])) or (in_doubt and len(cells) < width):
                advice = "put a cell that holds a separator in quotes" if header.cells else _ADVICE
                raise Malformed(f"expected {width} cells, not {len(cells)}; {advice}")
            cells += [""] * width
        term = from_text_cell(cells[layout.term].strip())
        named = "" if layout.type is None else cells[layout.type]
        if named not in types_of:
            parts = _SEVERAL_TYPES.split(from_text_cell(named.strip()))
            types_of[named] = [" ".join(part.split()) for part in parts if part.strip()]
        if not term:
            file.left_out["rows without a term"] += 1
            continue
        if layout.type is not None and not types_of[named]:
            file.findings.warnings[
                "terms without a type ({count}) have the file's name as one"
            ] += 1
        for type_ in types_of[named] or [usual_type]:
            yield term, type_


def _layout(file: InputFile) -> _TermColumns:
    head = file.head()
    if head.startswith(("PK\3\4", "\ufffd\ufffd\x11")):
        raise Malformed("is a workbook or an archive; save the sheet as CSV UTF-8")
    samples = [list(first_rows(head, separator)) for separator in SEPARATORS]
    rows = sorted((row for sample in samples for row in sample), key=lambda row: row.line)
    if named := next(filter(None, map(_with_both_names, rows)), None):
        return named
    for first in sorted(rows[: len(samples)], key=lambda row: -len(row.cells)):
        if (term := _column(first.cells, _TERM_NAMES)) is not None:
            separator = first.separator if len(first.cells) > 1 else NO_SEPARATOR
            return _TermColumns(first._replace(separator=separator), term, None)
    if named := next(filter(None, map(_with_types_name, rows)), None):
        return named
    return _without_header(samples, suffix(file.path) in (".csv", ".tsv"))


def _with_both_names(row: HeaderRow) -> _TermColumns | None:
    if (type_ := _column(row.cells, _TYPE_NAMES)) is None:
        return None
    term = _column([cell * (k != type_) for k, cell in enumerate(row.cells)], _TERM_NAMES)
    return None if term is None else _TermColumns(row, term, type_)


def _with_types_name(row: HeaderRow) -> _TermColumns | None:
    """Of two columns, the one beside "type" holds the terms, whatever it is called."""
    filled = [k for k, cell in enumerate(row.cells) if cell.strip()]
    if len(filled) != 2 or (type_ := _column(row.cells, _TYPE_NAMES[:4])) is None:
        return None
    return _TermColumns(row, sum(filled) - type_, type_)


def _without_header(samples: list[list[HeaderRow]], named_as_table: bool) -> _TermColumns:
    """Guess the columns of a file without a header. A comma may be part of a term ("2,4-D")."""

    def typed(sample: list[HeaderRow]) -> list[list[str]]:
        return [r.cells for r in sample if len(r.cells) > 1 and r.cells[1].strip()[:1].isalpha()]

    best = samples[0] if typed(samples[0]) else max(samples, key=lambda one: len(typed(one)))
    rows = typed(best)
    if rows and (named_as_table or best is samples[0] or len(rows) > len(best) / 2):
        terms, types = (len({cells[k].strip() for cells in rows}) for k in (0, 1))
        if types > max(2 * terms, 4):
            raise Malformed(f"the first column seems to hold the types; {_ADVICE}")
        return _TermColumns(HeaderRow([], best[0].separator, 0), 0, 1)
    # A spreadsheet may pad a single column with empty cells.
    padded = (s for s in samples if s and all(r.cells[1:] and not any(r.cells[1:]) for r in s))
    return _TermColumns(
        HeaderRow([], next((s[0].separator for s in padded), NO_SEPARATOR), 0), 0, None
    )


def _column(cells: list[str], names: tuple[str, ...]) -> int | None:
    found = find_field(cells, None, names)
    return None if found is None else cells.index(found)
