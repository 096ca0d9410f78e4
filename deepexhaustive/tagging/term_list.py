"""Read the file of `--dictionary`: a table of terms, a plain list, or an OBO ontology."""

import csv
import io
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from deepexhaustive.errors import Error
from deepexhaustive.formats.input_file import Findings, InputFile, Malformed, ReadOptions, opened
from deepexhaustive.formats.tables import NO_SEPARATOR, SEPARATORS, HeaderRow, rows_below
from deepexhaustive.runtime.display import from_text_cell, listing, quote
from deepexhaustive.runtime.files import as_path, name_of, suffix, uncompressed

log = logging.getLogger(__name__)

# Headings are compared as lower-case words, without a plural's s. Each list has the best first.
_TYPES = ("type", "entity type", "category", "class", "label", "tag", "kind")
_TERMS = ("term", "text", "mention", "phrase", "pattern", "keyword", "word")
_NAMES = ("symbol", "symb", "name", "heading", "entity", "label")
_SYNONYMS = ("synonym", "alias", "aliase", "abbreviation", "acronym", "spelling", "entry term")
_SYNONYM_PREFIX = re.compile("^(alias|previous|prev|alt|alternative|other) ")
_PREFIXES = re.compile(
    f"{_SYNONYM_PREFIX.pattern}|^(approved|official|preferred|primary|full|common|scientific) "
)
_ID = re.compile(r"(.* )?(id|identifier|ui|cui|code|accession)")
_KIND = re.compile(
    "gene|protein|disease|disorder|condition|symptom|phenotype|chemical|compound|drug|specie"
    "|organism|variant|mutation|cell( line| type)?|tissue"
)
_ID_VALUE = re.compile(r"\d+|[A-Za-z]+(:[A-Z]?\d+|_?\d{4,})")
_NUMBER = re.compile(r"[-+\d.,%eE]*\d%?")
_UNREADABLE = {
    "a workbook or an archive": r"PK\x03\x04|\ufffd\ufffd\x11",
    "XML or OWL": r"\s*<[?!a-zA-Z][^>]*[\s:][^>]*>|@prefix ",
    "JSON": r'\s*(\[\s*)?\{\s*"|\s*\[\s*"',
    "MeSH's ASCII format": r"\s*\*NEWRECORD",
}
_ROWS_TO_TRY = 100
_EXCEL_HINT = "sep="  # a first line that tells Excel the separator
_ADVICE = "name the columns in a first row: term and type, or only term"
# A cell such as `"one name", "another"`, as HGNC writes it between tabs.
_QUOTED_ITEMS = re.compile(rb'(?<![^\t\n])"[^"\t\n]*"[^"\t\r\n][^\t\r\n]*')


class _Layout(NamedTuple):
    """The header, which may have no cells, and the numbers of the columns to read."""

    header: HeaderRow
    terms: list[int]
    type: int | None = None


def read_terms(path: Path) -> Iterator[tuple[str, str]]:
    """Each term with each of its types. A term that has no type gets the file's name as one.

    The path may end in a colon and the headings or numbers of the terms' columns.
    """
    if str(as_path(path)) == "-":
        raise Error("a dictionary must be a file, not standard input")
    name, colon, columns = str(path).rpartition(":")
    chosen = columns.split(",") if colon and not path.exists() and Path(name).exists() else []
    path, findings = Path(name) if chosen else path, Findings()
    with opened(path, ReadOptions(), findings) as file:
        head, usual_type = file.head(), uncompressed(path).stem
        for kind, start in _UNREADABLE.items():
            if re.match(start, head):
                raise Malformed(
                    f"seems to be {kind}; save the sheet as CSV UTF-8, or list the terms"
                )
        pairs: Iterator[tuple[str, str]]
        if head.startswith("format-version:") or re.search(r"(?m)^\[Term\]\s+id:", head):
            pairs = ((term, usual_type) for term in _obo_terms(file))
            what = "the names and exact synonyms of an OBO ontology"
        else:
            if "\t" in head:
                file.bytes = io.BytesIO(_QUOTED_ITEMS.sub(_with_bars, file.load()))
                head = file.head()
            layout = _layout(file, head, chosen)
            pairs, what = _pairs(file, layout, head, usual_type), _describe(layout)
        first = list(islice(pairs, 1))
        yield from chain(first, pairs)
    if not first:
        raise Error(f"{name_of(path)}: contains no terms")
    if what:
        log.info("%s: read %s", name_of(path), what)
    findings.log(name_of(path))


def _with_bars(items: re.Match[bytes]) -> bytes:
    return items[0].replace(b'", "', b"|").replace(b'"', b"")


def _obo_terms(file: InputFile) -> Iterator[str]:
    terms: list[str] = []
    is_wanted = False
    for line in chain(map(str.strip, file.lines()), ["["]):
        if line.startswith("["):
            if is_wanted:
                yield from (re.sub(r"\\(.)", r"\1", term) for term in terms)
            terms, is_wanted = [], line == "[Term]"
        elif line.startswith("name:"):
            terms.append(re.split(r" ! | \{\w+=", line.removeprefix("name:"))[0].strip())
        elif found := re.match(r'(exact_)?synonym:\s*"((?:[^"\\]|\\.)*)"\s*(EXACT)?', line):
            terms += [found[2]] if found[1] or found[3] else []
        elif re.match(r"is_obsolete:\s*true", line):
            file.left_out["obsolete terms"] += 1
            is_wanted = False


def _pairs(
    file: InputFile, layout: _Layout, head: str, usual_type: str
) -> Iterator[tuple[str, str]]:
    header = layout.header
    rows = rows_below(header, file)
    sample = [row.cells for row in _sample(head, header.separator) if row.line > header.line]
    separators = {k: _list_separator(header, k, sample) for k in layout.terms}
    width = len(header.cells) or max(_width(next(iter(sample), [])), 2, max(layout.terms) + 1)
    in_doubt = not header.cells and header.separator in ",;|"  # a term may contain one of these
    types_of: dict[str, list[str]] = {}
    for cells in rows:
        if len(cells) != width:
            if cells[0].startswith("#") and len(cells) == 1:
                file.left_out["comments"] += 1
                continue
            if any(map(str.strip, cells[width:])) or (in_doubt and len(cells) < 2):
                advice = (
                    "put a cell that contains a separator in quotes" if header.cells else _ADVICE
                )
                raise Malformed(f"expected {width} cells, not {len(cells)}; {advice}")
            cells += [""] * width
        named = "" if layout.type is None else cells[layout.type]
        if named not in types_of:
            parts = re.split("[;|]", from_text_cell(named.strip()))
            types_of[named] = [" ".join(part.split()) for part in parts if part.strip()]
        terms: list[str] = []
        for k, separator in separators.items():
            if cell := from_text_cell(cells[k].strip()):
                terms += _synonyms_in(cell, separator, file) if separator else [cell]
        if not terms:
            file.left_out["rows without a term"] += 1
        elif layout.type is not None and not types_of[named]:
            file.findings.warnings["terms without a type ({count}) get the file's name as one"] += 1
        for term in terms:
            for type_ in types_of[named] or [usual_type]:
                yield term, type_


def _list_separator(
    header: HeaderRow, column: int, sample: list[list[str]]
) -> re.Pattern[str] | None:
    """The pattern between the items of a cell of synonyms, or None for any other column.

    A comma separates only in a column of several names that has no better separator, since
    "Arthritis, Rheumatoid" is one name.
    """
    if not header.cells or not _is_synonyms(_words(heading := header.cells[column].strip())):
        return None
    has_better = any(re.search("[|;]", "".join(cells[column : column + 1])) for cells in sample)
    is_list = re.fullmatch("(?i)(?!.*(name|spelling)).*s", heading) and not has_better
    commas = r"|,\s|(?<=\w\w),(?=[A-Za-z]\w)" if is_list or "symb" in heading.lower() else ""
    return re.compile(r"\||;(?![^(]{0,30}\))" + commas)


def _synonyms_in(cell: str, separator: re.Pattern[str], file: InputFile) -> Iterator[str]:
    for term in map(str.strip, separator.split(cell)):
        if term.isdecimal() or (len(term) == 1 and term.isascii() and term.isalpha()):
            file.left_out["synonyms that are one letter or a number"] += 1
        elif term not in ("", "-", "NA", "N/A"):
            yield term


def _describe(layout: _Layout) -> str:
    """Which columns were read, if there was a header."""
    cells = {k: quote(cell) for k, cell in enumerate(layout.header.cells) if cell.strip()}
    if not cells:
        return ""
    said = f"the terms under {listing((cells.pop(k, '') for k in layout.terms), 12)}"
    if layout.type is not None:
        said += f" and their types under {cells.pop(layout.type)}"
    return f"{said}, but not {listing(cells.values(), 12)}" if cells else said


def _layout(file: InputFile, head: str, chosen: list[str]) -> _Layout:
    samples = [_sample(head, separator) for separator in SEPARATORS]
    is_table = suffix(file.path) in (".csv", ".tsv")
    # A title or comments may stand above the header, but they have fewer cells.
    rows = sorted(
        (row for sample in samples for row in _widening(sample)),
        key=lambda row: (_width(row.cells) < 2, row.line, -len(row.cells)),
    )
    if chosen and not all(map(str.isdecimal, chosen)):
        return _with_headings(rows, chosen)
    headed = (_as_header(row, samples, is_table, file.path) for row in rows)
    layout = next(filter(None, headed), None) or _without_header(samples, suffix(file.path))
    if head.startswith(_EXCEL_HINT) and not layout.header.line:
        layout = layout._replace(header=layout.header._replace(line=1))
    header = layout.header
    cells = header.cells or next((row.cells for row in _sample(head, header.separator)), [])
    if chosen:
        if not all(1 <= int(number) <= len(cells) for number in chosen):
            raise Malformed(f"the columns are numbered from 1 to {len(cells)}")
        terms = [int(number) - 1 for number in chosen]
        return _Layout(header, terms, None if layout.type in terms else layout.type)
    if not layout.terms:
        shown = listing(map(quote, cells), 12)
        raise Malformed(
            f"cannot tell which column has the terms in {shown}; add its heading or number to the "
            f"file's name, as in {file.path.name}:2, or {_ADVICE}"
        )
    if not header.cells and layout.type is None and _width(cells) > 1:
        file.left_out["columns of numbers"] += _width(cells) - 1
    return layout


def _sample(head: str, separator: str) -> list[HeaderRow]:
    """The first rows that are not empty."""
    rows, sample = csv.reader(io.StringIO(head, newline=""), delimiter=separator), []
    with suppress(csv.Error):
        for cells in islice(rows, _ROWS_TO_TRY):
            if any(cells) and not (rows.line_num == 1 and head.startswith(_EXCEL_HINT)):
                sample.append(HeaderRow(cells, separator, rows.line_num))
    return sample


def _width(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _widening(sample: list[HeaderRow]) -> Iterator[HeaderRow]:
    """The rows that may be a header: each is wider than all above it, or ends a preamble."""
    widest = 0
    for row in sample:
        if _width(row.cells) > widest or (widest == 1 and row == _below_preamble(sample)):
            widest = _width(row.cells)
            yield row if len(row.cells) > 1 else row._replace(separator=NO_SEPARATOR)


def _below_preamble(sample: list[HeaderRow]) -> HeaderRow | None:
    """The first row after any comments, and after a title that an empty row sets apart."""
    rows = list(islice((row for row in sample if not row.cells[0].startswith("# ")), 3))
    has_title = len(rows) == 3 and rows[0].line + 1 < rows[1].line == rows[2].line - 1
    return rows[has_title] if rows else None


def _words(heading: str) -> str:
    """Such as "gene symbol" for "#GeneSymbols"."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower())
    return re.sub(r"(?<!s)(?<!alia)s$", "", " ".join(words))


def _with_headings(rows: list[HeaderRow], chosen: list[str]) -> _Layout:
    for row in rows:
        headings = list(map(_words, row.cells))
        if all(_words(name) in headings for name in chosen):
            terms = [k for k, name in enumerate(headings) if name in map(_words, chosen)]
            return _Layout(row, terms, _type_column(headings, terms))
    shown = listing(map(quote, rows[0].cells), 30) if rows else "none"
    raise Malformed(
        f"found no header with {listing(map(quote, chosen), 8)}; the columns are {shown}"
    )


def _type_column(headings: list[str], taken: Iterable[int] = ()) -> int | None:
    found = (headings.index(name) for name in _TYPES if name in headings)
    return next((k for k in found if k not in taken), None)


def _as_header(
    row: HeaderRow, samples: list[list[HeaderRow]], is_table: bool, path: Path
) -> _Layout | None:
    """The layout if this row is a header. Its `terms` are empty if the user has to choose."""
    headings = list(map(_words, row.cells))
    filled = [k for k, heading in enumerate(headings) if heading]
    type_ = _type_column(headings) if len(filled) > 1 else None
    ids = [k for k in filled if _ID.fullmatch(headings[k])]
    others = [k for k in filled if k != type_ and k not in ids]
    terms = _term_columns({k: headings[k] for k in others})
    if terms is None and type_ is not None and headings[type_] == "label":
        return _Layout(row, [type_])
    if terms is not None and (type_ is not None or ids or len(terms) != 1):
        return _Layout(row, terms, type_)
    # What remains could also be an ordinary term, so it needs more evidence.
    sample = samples[max(SEPARATORS.find(row.separator), 0)]
    has_columns = is_table or row.separator == "\t" or not row.cells[-1].startswith(" ")
    first_lines = [top.line for top in (sample[0], _below_preamble(sample)) if top]
    is_first = row.line in first_lines or (len(filled) > 1 and row.separator == "\t")
    if (
        len(filled) > 1
        and sum(other.cells[1:] == row.cells[1:] for other in sample) > 1
        and not terms
    ):
        return None  # its second cell is a type
    if (type_ is not None and headings[type_] in _TYPES[:4]) or (ids and has_columns and is_first):
        kinds = [k for k in others if _KIND.fullmatch(headings[k])] or others
        return _Layout(row, kinds if len(kinds) == 1 else [], type_) if others else None
    if not (has_columns and (is_first or (is_table and terms))):
        return None
    if terms:
        subject = _subject(headings[terms[0]], _TERMS + _NAMES + _SYNONYMS)
        is_heading = not subject or _KIND.fullmatch(subject) or "_" in row.cells[terms[0]]
        return _Layout(row, terms) if is_heading else None
    own_name = is_table and len(filled) == 1 and headings[0] == _words(uncompressed(path).stem)
    are_types = len(filled) > 1 and all(_KIND.fullmatch(_words(one.cells[0])) for one in sample)
    is_kind = _KIND.fullmatch(headings[0]) and not are_types
    return _Layout(row, [0]) if own_name or is_kind else None


def _subject(heading: str, nouns: Iterable[str]) -> str | None:
    """What stands before one of the nouns, as "gene" does in "official gene symbol 2"."""
    found = re.fullmatch(rf"(|.* )(?:{'|'.join(nouns)}) ?\d*", _PREFIXES.sub("", heading))
    return found and found[1].strip()


def _is_synonyms(heading: str) -> bool:
    is_variant = _SYNONYM_PREFIX.match(heading) and _subject(heading, _NAMES) is not None
    return bool(is_variant) or _subject(heading, _SYNONYMS) is not None


def _term_columns(headings: dict[int, str]) -> list[int] | None:
    """The columns of terms, names, symbols and synonyms, or None if no heading suggests one.

    The list is empty if they name different things, as "gene_symbol" and "disease_name" do.
    """
    subjects = {
        k: subject
        for k, heading in headings.items()
        if (subject := _subject(heading, _SYNONYMS + _TERMS + _NAMES)) is not None
    }
    synonyms = [k for k in subjects if _is_synonyms(headings[k])]
    main = [k for k in subjects if k not in synonyms]
    if best := [k for name in _TERMS for k in main if headings[k] == name]:
        main = best[:1]
    elif any(not subjects[k] and "symb" in headings[k] for k in main):
        main = [k for k in main if not subjects[k]]
    elif plain := [k for k in main if not subjects[k]]:
        main = plain + [k for k in main if subjects[k] and "symb" in headings[k]]
    if len(about := {subjects[k] for k in main} - {""}) > 1:
        return []
    synonyms = [k for k in synonyms if subjects[k] in ("", *about) or not main]
    return sorted(main + synonyms) or None


def _without_header(samples: list[list[HeaderRow]], extension: str) -> _Layout:
    """A plain list, or terms with their types. A comma may be part of a term, as in "2,4-D"."""
    is_table = extension in (".csv", ".tsv")

    def split(sample: list[HeaderRow]) -> list[list[str]]:
        """The rows whose separator does not seem to be part of a term."""
        second = r" ?[^\W\d].*" if is_table else r"[^\W\d][\w ]*"
        return [
            row.cells
            for row in sample
            if _width(row.cells[1:])
            and (
                row.separator == "\t"
                or re.fullmatch(rf"{second}|{_NUMBER.pattern}", row.cells[1])
                or _KIND.fullmatch(_words(row.cells[1]))
            )
        ]

    has_tabs = extension != ".csv" and split(samples[0])
    best = samples[0] if has_tabs else max(samples, key=lambda one: len(split(one)))
    rows = split(best)
    if not rows or not (is_table or best is samples[0] or len(rows) > len(best) / 2):
        # A spreadsheet may pad a single column with empty cells.
        padded = (s for s in samples if s and all(r.cells[1:] and not any(r.cells[1:]) for r in s))
        return _Layout(HeaderRow([], next((s[0].separator for s in padded), NO_SEPARATOR), 0), [0])
    header = HeaderRow([], best[0].separator, 0)
    terms, types = ({cells[k].strip() for cells in rows} for k in (0, 1))
    others = [cell.strip() for cells in rows for cell in cells[1:] if cell.strip()]
    if sum(bool(_NUMBER.fullmatch(cell)) for cell in others) > len(others) / 2:  # the rest are gaps
        return _Layout(header, [0])
    unlike_types = {type_ for type_ in types if not _KIND.fullmatch(_words(type_))}
    only_kinds = all(_KIND.fullmatch(_words(term)) for term in terms)
    if len(types) > max(2 * len(terms), 4) or (only_kinds and len(unlike_types) > 1):
        raise Malformed(f"the first column seems to contain the types; {_ADVICE}")
    # Types repeat, whereas names beside their ids or symbols do not.
    has_ids = all(map(_ID_VALUE.fullmatch, terms))
    is_unclear = len(unlike_types) > max(0.8 * len(rows), 1 if has_ids else 20)
    return _Layout(header, []) if is_unclear or _width(rows[0]) > 2 else _Layout(header, [0], 1)
