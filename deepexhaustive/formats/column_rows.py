"""Split the lines of a file of token columns into fields, and tell such a file from prose."""

import csv
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice, pairwise

from deepexhaustive.formats.input_file import InputFile, Malformed
from deepexhaustive.formats.tags import (
    FILLERS,
    as_tag,
    holds_tags,
    is_typed,
    is_unusual_tag,
    stacked_tags,
)
from deepexhaustive.runtime.display import quote

Row = tuple[str, ...]

MAX_COLUMNS = 100
SAMPLE = 500  # lines
WHITE_SPACE = "\t"  # as a separator: tabs in the lines that have some, and otherwise spaces
CHUNK_TYPES = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}
CHUNK_TYPES |= {"NC", "VC", "PC"}  # German's

_MANY_WORDS = 20
_LIKE_A_TYPE = re.compile(r"[BISU][-_:.\u2013][^\W\d]\S*(?<![.,;])|\S+[-_][BISU]|\S*[A-Z]{3}\S*")
_IN_CAPITALS = re.compile(r"[BISU]-[A-Z]{3,}")
_NUMBER = re.compile(r"(?:\d[\d.E+-]*)?")
_DOCUMENT_MARKER = re.compile(
    r'"?(?:-DOCSTART-|###([^\s#",;]++)[\s",;]*$'
    r"|# ?(?:newdoc(?: id ?= ?([^\t]*+)|\s*$)|(?:\w+:)?doc(?:ument)?_id ?= ?([^\t]*+)))"
)
# Such as FiNER's <HEADLINE>, <s id="1">, and conlleval's -X-.
_SENTENCE_MARKER = re.compile(
    r'</?[A-Za-z][\w-]*+(?: [\w:-]++="[^"<>]*+")*+ ?/?>[\s,;]*$|-X-\s+-X-'
)
_HEADING = re.compile(r"(?i)(?:\w+[ _-])?(?:token|word|form|text|tag|label|ner?|entity|class)s?")
_LIKE_A_TAG = re.compile(r"\b[OBI]\b|[BI]_|_[BI]")
MAX_HEADINGS = 3
HEAD = 4 * SAMPLE  # lines


def lines_of_tokens(file: InputFile) -> Iterator[tuple[int, str]]:
    """Each line with its number. One that is a whole sentence becomes a line for each token."""
    lines: Iterator[tuple[int, str]] = enumerate(file.lines(), 1)
    head = list(islice(lines, HEAD))
    lines = chain(head, lines)
    if has_tags_on_alternate_lines([line for _, line in head]):
        head, lines = list(join_alternate_lines(head)), join_alternate_lines(lines)
    rows_of = find_sentence_layout([line for _, line in head])
    for number, line in lines:
        file.findings.records += (is_filled := not is_blank(line))
        if not (rows_of and is_filled) or document_marker(line) is not None:
            yield number, line
            continue
        try:
            yield from ((number, "\t".join(row)) for row in (*rows_of(line), ()))
        except Malformed as problem:
            if line.startswith("#"):
                file.left_out["comments"] += 1
            elif number <= MAX_HEADINGS and not _LIKE_A_TAG.search(line):
                file.left_out[f"the heading {quote(line.strip())}"] += 1
            else:
                file.line = number
                file.reject(f"{problem}, not {quote(line)}", counted=True)


def classify_all(lines: list[str], file: InputFile) -> dict[str, tuple[str, Row]]:
    """The kind and the fields of each distinct line, of which there are far fewer than lines."""
    head, counts = lines[:HEAD], Counter(lines)
    separator = find_separator(head) or WHITE_SPACE
    has_tabs = sum("\t" in line for line in head) > sum(" " in x for x in head if x[:1] != "#")
    classified = {line: _classify(line, separator, has_tabs) for line in counts}
    rows = {
        line: row
        for line, (kind, row) in classified.items()
        if kind == "row" or (kind == "untagged" and ("\t" in line.rstrip() or not has_tabs))
    }
    for line in [line for line in head if line in rows][:MAX_HEADINGS]:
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
    if not "".join(row).strip() or _SENTENCE_MARKER.match(line):
        return "break", ()
    if line.startswith(("#", '"#')):
        # A comment may end in what looks like a tag.
        if "\t" not in line.rstrip() and (" = " in line or (has_tabs and " " in line)):
            return "comment", ()
        if not is_tagged(row) and not has_filler(row):
            return "hash", row
    if len(row) > MAX_COLUMNS:
        return "wide", ()
    return "row" if is_tagged(row) else "untagged", row


def has_filler(row: Row) -> bool:
    """Whether a row without tags has something in their place."""
    return any(field in ("_", "-", "0") for field in row[1:])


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


def is_blank(line: str) -> bool:
    """Spreadsheets write an empty row as its separators."""
    return not line.strip(' \t,;"')


def is_tagged(row: Row) -> bool:
    return len(row) > 1 and any(map(holds_tags, row))


def document_marker(line: str) -> str | None:
    """If a line starts a document, that document's id or ""."""
    marker = _DOCUMENT_MARKER.match(line)
    return marker and (marker[1] or marker[2] or marker[3] or "").strip()


def is_numbering(k: int, sample: Sequence[Row]) -> bool:
    """Whether a column numbers the rows, or names their sentences or documents."""
    fields = [row[k] if k < len(row) else "" for row in sample]
    numbers = sum(_NUMBER.fullmatch(field) is not None for field in fields)
    return numbers > len(fields) * 0.8 or sum(a == b for a, b in pairwise(fields)) > len(fields) / 2


def count_values(rows: Counter[Row]) -> list[Counter[str]]:
    """For each column, how often each value occurs in it."""
    columns: list[Counter[str]] = [Counter() for _ in range(max(map(len, rows), default=0))]
    for row, count in rows.items():
        for column, field in zip(columns, row, strict=False):
            column[field] += count
    return columns


def may_have_bare_types(column: Counter[str], rows: Counter[Row]) -> bool:
    """Whether a column may contain tags without B- or I-: it has many O, beside single words."""
    if column["O"] < max(rows.total() / 4, *column.values()):
        return False
    return sum(n for row, n in rows.items() if " " in "".join(row)) < rows.total() / 2


def _rows_of_lists(separator: str, line: str) -> list[Row]:
    """A line with all its words in one field, and all their tags in the last.

    PaddleNLP's corpora have U+0002 in place of the spaces.
    """
    lists = [re.findall("[^ \x02]+", field) for field in split(line, separator)]
    if len(lists) > 1 and len(lists[-1]) < len(lists[-2]):
        lists[-1] = re.findall("[^ ,]+", " ".join(lists[-1]))
    length = len(lists[-1]) if lists else 0
    if len(lists) < 2 or len(lists[-2]) != length or {*map(len, lists)} - {1, length}:
        raise Malformed("expected words, and then as many tags")
    return list(zip(*(one * length if len(one) == 1 else one for one in lists), strict=True))


def _rows_of_items(joiner: str, line: str) -> list[Row]:
    """A line in which each word carries its tags, as in IL-2|NN|B-protein."""
    items = re.findall("[^ \t]+", line)
    if not (tags := min(item.count(joiner) for item in items)):
        raise Malformed(f"expected {joiner} and a tag after each word")
    if joiner == "_":  # which may be part of a type too, as in cells_I-cell_type
        parts = (re.split(r"_(?=[BIESLU]-)", item, maxsplit=1) for item in items)
        return [tuple(row if len(row) > 1 else row[0].rsplit("_", 1)) for row in parts]
    return [tuple(item.rsplit(joiner, tags)) for item in items]


# The ways of writing a whole sentence on one line.
_SENTENCE_LAYOUTS = (
    *(partial(_rows_of_items, joiner) for joiner in "|/_"),
    *(partial(_rows_of_lists, separator) for separator in "\t,;"),
)


def find_sentence_layout(lines: Sequence[str]) -> Callable[[str], list[Row]] | None:
    """If most lines are whole sentences with their tags, the function that gives a line's rows."""
    lines = _token_lines(lines)[: SAMPLE // 10]
    fits = (one for one in _SENTENCE_LAYOUTS if len(_tagged_sentences(one, lines)) > len(lines) / 3)
    return next(fits, None)


def _tagged_sentences(layout: Callable[[str], list[Row]], lines: Sequence[str]) -> list[list[Row]]:
    sentences = []
    for line in lines:
        with suppress(Malformed):
            tags = [row[-1] for row in layout(line)]
            if len(tags) > 1 and ("O" in tags or _are_all_tags(tags)):
                sentences.append(layout(line))
    return sentences


def has_tags_on_alternate_lines(lines: Sequence[str]) -> bool:
    """Whether lines of words alternate with lines of tags."""
    fields = [line.split() for line in _token_lines(lines)[: SAMPLE // 10]]
    pairs = list(zip(fields[::2], fields[1::2], strict=False))
    fitting = [a for a, b in pairs if len(b) > 1 and all(map(holds_tags, b))]
    return sum(not holds_tags(words[-1]) for words in fitting) > len(pairs) / 2


def join_alternate_lines(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Put each numbered line of tags after its words and a tab."""
    waiting: list[tuple[int, str]] = []
    for number, line in lines:
        fields = line.split()
        if waiting and fields and all(map(holds_tags, fields)):
            yield number, " ".join(waiting.pop()[1].split()) + "\t" + " ".join(fields)
        elif fields:
            yield from waiting
            waiting = [(number, line)]
    yield from waiting


def looks_like_tagged_sentences(lines: Sequence[str]) -> bool:
    """Whether lines are sentences with their tags, unlike "Serotype A; serotype O"."""
    if has_tags_on_alternate_lines(lines):
        lines = [line for _, line in join_alternate_lines(enumerate(lines))]
    if not (layout := find_sentence_layout(lines)):
        return False
    sentences = _tagged_sentences(layout, _token_lines(lines)[: SAMPLE // 10])
    return _cannot_be_prose([(row[0], row[-1]) for rows in sentences for row in rows])


def _cannot_be_prose(tagged_words: Sequence[tuple[str, str]]) -> bool:
    """Whether these are surely tags, although O, B-cells and I-band are words too."""
    tags = [tag for _, tag in tagged_words]
    outside = {word for word, tag in tagged_words if tag in ("O", "o", *FILLERS)}
    others = {tag for tag in tags if tag not in ("O", "o", *FILLERS)}
    usual = [stacked_tags(as_tag(t) if is_unusual_tag(t) else t)[0] for t in tags]
    continues = any(
        is_typed(a) and a[0] in "Bb" and b[:1] in "IiELM" and a[1:] == b[1:]
        for a, b in pairwise(usual)
    )
    if continues or (len(outside) >= _MANY_WORDS and tags.count("O") > len(tags) / 2):
        return True
    # Otherwise all must look like types, beside several small words such as running text has.
    small_words = sum(not word[:1].isupper() for word in outside)
    is_enough = small_words > 1 and (len(outside) > 2 or all(map(_IN_CAPITALS.fullmatch, others)))
    return is_enough and bool(others) and all(map(_LIKE_A_TYPE.fullmatch, others))


def _are_all_tags(fields: Sequence[str]) -> bool:
    typed = [is_typed(field) or is_unusual_tag(field) for field in fields if field not in FILLERS]
    return bool(typed) and all(typed)


def find_separator(lines: Sequence[str]) -> str | None:
    """The first separator with which some column contains tags in most lines."""
    if lines and lines[0].startswith("-DOCSTART-\t"):
        return WHITE_SPACE
    lines = _token_lines(lines)
    for separator, foreign in ((",", "\t"), (";", "\t"), ("|", "\t "), (WHITE_SPACE, "")):
        rows = [split(line, separator) for line in lines if separator in line or not foreign]
        # If a first field contains another separator, this one is not the line's real separator.
        rows = [row for row in rows if not any(other in f for f in row[:1] for other in foreign)]
        if foreign:
            rows = [row for row in rows if not (row and is_typed(row[0].partition(" ")[2]))]
        if _tag_column(rows, len(lines)) is not None:
            return separator
    return None


def looks_like_columns(lines: Sequence[str], may_be_prose: bool) -> bool:
    """Whether these are token rows, and not short lines of prose such as "Blood group O"."""
    if not (separator := find_separator(lines)):
        return False
    lines = _token_lines(lines)
    rows = [split(line, separator) for line in lines]
    column = _tag_column(rows, len(lines)) or 0
    pairs = [
        (line, row) for line, row in zip(lines, rows, strict=True) if len(row) > max(column, 1)
    ]
    if not (tagged := [(line, row) for line, row in pairs if _has_a_tag(row)]):
        return False
    rows = [row for _, row in pairs[pairs.index(tagged[0]) :]]  # below any headings
    tags = [row[column] for row in rows]
    has_outside = not {"O", "o"}.isdisjoint(tags)
    has_typed = any(is_typed(tag) or is_unusual_tag(tag) for tag in tags)
    if separator == WHITE_SPACE and all("\t" in line.strip() for line, _ in tagged):
        return has_outside or (has_typed and not any(" " in line for line, _ in tagged))
    if max(Counter(len(row) for _, row in tagged).values()) < 0.9 * len(tagged):
        return False
    is_unspaced = not any(" " in line.strip() for line, _ in tagged)
    if (is_unspaced or not may_be_prose) and has_outside and (has_typed or len(tags) > 2):
        return True
    word = token_column(rows)
    return _cannot_be_prose([(row[word], row[column]) for row in rows if len(row) > word])


def _has_a_tag(row: Row) -> bool:
    return is_tagged(row) or any(map(is_unusual_tag, row[1:]))


def _tag_column(rows: Sequence[Row], lines: int) -> int | None:
    """Of the columns with a tag or a filler in most of `lines`, that with the most tags."""
    counted = Counter(row for row in rows if len(row) > 1)
    found = {}
    for k, column in enumerate(count_values(counted)):
        tags = sum(n for field, n in column.items() if holds_tags(field) or is_unusual_tag(field))
        fillers = sum(column[filler] for filler in FILLERS if filler)
        fitting = column.total() if may_have_bare_types(column, counted) else tags + fillers
        if tags and fitting > lines / 2:
            found[k] = tags
    return max(found, key=lambda k: (found[k], k), default=None)


def _token_lines(lines: Sequence[str]) -> list[str]:
    """The first lines that are not blank, comments or markers."""
    filled = (line for line in lines if not is_blank(line))
    unmarked = [x for x in filled if document_marker(x) is None and not _SENTENCE_MARKER.match(x)]
    return ([line for line in unmarked if line[0] != "#"] or unmarked)[:SAMPLE]


_WORD_OF_A_TYPE = re.compile(r"(?:[^\W\d_]|[&/()'-])+|\d")  # and not a link, an id or a score
_MISSPELT_TAG = re.compile(r"[A-Z](?:-.*)?|o")
_JOINED = "rows with more fields than the others ({count}) were read as tokens of several words"


def even_out(
    rows: dict[str, Row], counts: Counter[str], word: int, separator: str, file: InputFile
) -> None:
    """Repair rows of unusual width, in which a token or a type contains the separator.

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
                n for f, n in named.items() if holds_tags(f) or _MISSPELT_TAG.fullmatch(f)
            )
            if like_tags < named.total() / 2:
                bare[k] = {f: as_tag(f) if "|" in f else f"I-{f}" for f in named if f != "o"}
    # Beside real tags, a column of O and other words more likely contains links than types.
    return spellings if spellings or has_prefixes else bare
