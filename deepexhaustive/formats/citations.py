"""Citations as databases and reference managers export them: tagged lines, or a table's rows.

Each becomes a document of its title and abstract, without markup or copyright notices.
"""

import html
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from deepexhaustive.documents import Document
from deepexhaustive.formats.input_file import MAX_RECORD, InputFile, Malformed, OverLimit
from deepexhaustive.formats.tables import ID_FIELDS, TEXT_FIELDS, find_field, is_no_id, spelling
from deepexhaustive.runtime.display import quote

Record = Mapping[str, Sequence[str]]  # a citation's values, by their tags or headings


class Keys(NamedTuple):
    """The tags or headings under which an export has each part of a citation, best first."""

    id: str = "id"
    title: str = "title"
    abstract: str = "abstract"
    year: str = "year"
    journal: str = "journal"
    doi: str = "doi"
    pmid: str = "pmid"


class TaggedFormat(NamedTuple):
    """`start` matches the first line of a citation, and `field` any line's tag and value."""

    name: str
    start: str
    field: str
    keys: Keys


_MEDLINE = Keys("PMID", "TI TT BTI", "AB OAB", "DP", "JT TA", "LID AID", "PMID")
_RIS = Keys("AN DO ID", "TI T1 CT BT", "AB N2", "PY Y1 DA", "JF T2 JO JA J2", "DO DI L3", "PM PMID")
_WEB_OF_SCIENCE = Keys("UT DI", "TI", "AB", "PY", "SO", "DI", "PM")
_COCHRANE = Keys("ID", "TI", "AB", "YR", "SO", "DOI", "PM")
_ENDNOTE = Keys("M R", "T", "X", "D", "J B", "R", "")
_REFWORKS = Keys("AN DO ID", "T1", "AB", "YR", "JF JO", "DO", "PMID")
_DASHED = r"([A-Z][A-Z\d\s]{3})[-\u2013\u2014](?:\s|$)(.*)"
_SPACED = r"([A-Z][A-Z\d]|PMC?ID)(?:\s|$)(.*)"
_REFWORKS_TYPES = "Journal|Book|Conference|Report|Dissertation|Generic|Web Page"
TAGGED_FORMATS = (
    TaggedFormat("MEDLINE", r"PMID- *\d+", _DASHED, _MEDLINE),
    TaggedFormat("RIS", r"TY  -.*", _DASHED, _RIS),
    TaggedFormat("RIS", r"TY - [A-Z]+", r"([A-Z][A-Z\d]) +-(?:\s|$)(.*)", _RIS),
    TaggedFormat("Web of Science", r"PT [A-Z]", _SPACED, _WEB_OF_SCIENCE),
    TaggedFormat("Cochrane", r"ID: C[ND]-?\d+\S*", r"([A-Z]{2,3}):(?:\s|$)(.*)", _COCHRANE),
    TaggedFormat("EndNote", r"%0 [A-Z].*", r"%(\S)(?:\s|$)(.*)", _ENDNOTE),
    TaggedFormat("RefWorks", rf"RT (?:{_REFWORKS_TYPES})\b.{{0,20}}", _SPACED, _REFWORKS),
)
_HEADINGS = Keys(
    id=f"{' '.join(ID_FIELDS)} pubmed_id medline_pmid accession_number central_id eid key lens_id "
    "ut_(unique_wos_id) (internal)_id",
    title="title article_title document_title title_primary primary_title",
    abstract="abstract abstract_note abstract_text",
    year="year publication_year pub_year published_year publication_date date",
    journal="journal source_title journal_title journal/book publication_title periodical_full "
    "primary_location.source.display_name publication source",
    pmid="pmid pubmed_id medline_pmid ids.pmid",
)
_ONLY_IN_EXPORTS = re.compile(r"author.*|reference_type|item_type")
_ANY_START = re.compile("|".join(f"({format.start})" for format in TAGGED_FORMATS))
_MAX_PREAMBLE = 8  # lines above the first citation, in which publishers name themselves
_BETWEEN_CITATIONS = re.compile(
    r"\d+\.|Record #\d+ of \d+|(?:Provider|Content|Database|Tagformat|Link to)\b.*|FN .*|VR .*|EF"
)

_ENTITY = re.compile(r"&#?\w{1,8};")
_ATTRIBUTES = r"""(?: [\w:-]++=(?:"[^"<>]*+"|'[^'<>]*+'|[^\s<>]++))*+ ?/?"""
_BLOCK_TAG = re.compile(rf"(?i)</?(?:jats:)?(?:p|br|div|h\d|li|[ou]l|sec|title){_ATTRIBUTES}>")
_INLINE_TAG = re.compile(
    r"(?i)</?(?:[abiu]|em|strong|italic|bold|underline|su[bp]|inf|scp?|small|span|(?:jats|mml):"
    rf"[\w-]++){_ATTRIBUTES}>"
)
_SUPERSCRIPT = re.compile(r"(?i)(?<=[\w>])<((?:jats:)?sup)>((?:[^<]|</?i>){2,40}?)</\1>")
_PART_OF_ITS_WORD = re.compile(r"(?i)[\W\d]*+[^\W\d]?[\W\d]{0,1}|st|nd|rd|th|tm")
_WHITE_SPACE = re.compile(r"\s{2,}|[\t\r\n]")
_NOTICE = re.compile(
    r"(?:^|(?<=[.!?)\]]) )(?:Copyright of .{1,200} is the property of .*|(?:"
    r"(?:Crown )?Copyright:? (?:©|\([Cc]\)|\d{4})|©|\([Cc]\) \d{4},? [A-Z]|\[ABSTRACT FROM "
    r"|Published by (?:Elsevier|Oxford|Wiley|Wolters|BMJ)|All rights reserved"
    r").{0,350})$"
)
_STOCK_NOTICE = re.compile(
    r"\s?(?:\(Psyc(?:INFO|Info) Database Record[^()]*\(c\)[^()]*\)\.?"
    r"|This article is protected by copyright\.(?:\sAll rights reserved\.?)?)"
)
_LONGEST_NOTICE = 1_000
_NO_TITLE = re.compile(r"(?i)\[(?:not available|no title available)\]\.?")
_NO_ABSTRACT = re.compile(r"(?i)\[?no abstract(?: is)? available\.?\]?\.?")
_DOI = re.compile(r"\b10\.\d{4,9}/\S{1,200}(?<![.,;])(?!\S{0,200} \[pii)")
_PMID = re.compile(
    r"(?:^|PUBMED |pubmed(?:\.ncbi\.nlm\.nih\.gov)?/)([1-9]\d{0,8})\b(?![.,-]0*[1-9])"
)


def without_markup(text: str) -> str:
    """One paragraph of plain text. Many databases leave HTML in their titles and abstracts.

    A superscript that is a word of its own goes in parentheses, as MEDLINE writes BRAF(V600E).
    """

    def superscript(found: re.Match[str]) -> str:
        return found[2] if _PART_OF_ITS_WORD.fullmatch(found[2]) else f"({found[2]})"

    for _ in range(2):  # &amp;lt; is common
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    text = _INLINE_TAG.sub("", _BLOCK_TAG.sub(" ", _SUPERSCRIPT.sub(superscript, text)))
    return _WHITE_SPACE.sub(" ", text).strip()


def to_document(
    record: Record, keys: Keys, number: int, file: InputFile, body: Sequence[str] = ()
) -> Document:
    """The title, the abstract and any body as paragraphs. All citations have the same fields."""

    def values(names: str) -> Iterator[str]:
        found = (value for name in names.split() for value in record.get(name, ()))
        return filter(None, map(without_markup, found))

    def first(pattern: re.Pattern[str], names: str) -> str:
        matches = filter(None, map(pattern.search, values(names)))
        return next((match[match.lastindex or 0] for match in matches), "")

    title = next((title for title in values(keys.title) if not _NO_TITLE.fullmatch(title)), "")
    abstracts = ([_without_notice(one, file) for one in values(n)] for n in keys.abstract.split())
    abstract = next(filter(any, abstracts), [])
    text = "\n\n".join(filter(None, [title, *abstract, *map(without_markup, body)]))
    fields = {
        "title": title,
        "year": first(re.compile(r"\b(?:1[5-9]|20)\d\d"), keys.year),
        "journal": next(values(keys.journal), ""),
        "doi": first(_DOI, keys.doi),
        "pmid": first(_PMID, keys.pmid),
    }
    # Rayyan appends the next field to a DOI.
    ids = (re.sub(r"(?<=\S) +[A-Z]{2} +- .*", "", id_) for id_ in values(keys.id))
    id_ = next((id_ for id_ in ids if not is_no_id(id_) and id_ != "0"), "")
    file.findings.warnings["citations without a text ({count}) are empty documents"] += not text
    file.findings.titles_only += not (abstract or body)
    id_ = id_ or fields["pmid"] or fields["doi"] or str(number)
    return Document(id_, text, fields=fields)


def _without_notice(abstract: str, file: InputFile) -> str:
    kept = _STOCK_NOTICE.sub("", abstract)
    if notice := _NOTICE.search(kept, max(0, len(kept) - _LONGEST_NOTICE)):
        kept = kept[: notice.start()]
    file.left_out["copyright notices"] += kept != abstract
    return "" if _NO_ABSTRACT.fullmatch(kept) else kept.strip()


def looks_tagged(head: str) -> bool:
    """Whether a citation starts near the top, and a line with another tag follows it."""
    lines = [line.rstrip() for line in head.lstrip().split("\n", 2 * _MAX_PREAMBLE) if line.strip()]
    for line, following in pairwise(lines[: _MAX_PREAMBLE + 2]):
        if (format := _format_starting(line)) and re.match(format.field, following):
            return True
    return False


def read_tagged(file: InputFile) -> Iterator[Document]:
    """MEDLINE, RIS and their relatives. Files of several of these formats may be joined."""
    for number, (format, fields) in enumerate(_tagged_citations(file), 1):
        file.findings.kind = f"{format.name} citations"
        record = defaultdict(list)
        for tag, lines in fields:
            record[tag].append(" ".join(lines))
        if any(record["AB"]) and record["OAB"]:
            languages = record["OABL"] + ["eng"] * len(record["OAB"])
            pairs = zip(record["OAB"], languages, strict=False)
            english = [abstract for abstract, code in pairs if code.strip() == "eng"]
            file.left_out["abstracts in another language"] += len(record["OAB"]) - len(english)
            record["AB"] += english
        if format.keys is _RIS:
            record["PM"] += _pmids_in_ris(record)
        yield to_document(record, format.keys, number, file)


def _pmids_in_ris(record: Record) -> list[str]:
    """RIS has no tag for a PMID, so each database borrows another."""
    source = " ".join([*record["DB"], *record["DP"]]).lower()
    borrowed = {"scopus": "C2", "embase": "C5", "pubmed": "AN", "nlm": "AN", "medline": "AN"}
    tags = [tag for database, tag in borrowed.items() if database in source][:1]
    links = [v for tag in ("C3", "UR", "L2") for v in record[tag] if "pubmed" in v.lower()]
    return [*(value for tag in tags for value in record[tag]), *links]


def _format_starting(line: str) -> TaggedFormat | None:
    start = _ANY_START.fullmatch(line)
    return TAGGED_FORMATS[start.lastindex - 1] if start and start.lastindex else None


def _tagged_citations(
    file: InputFile,
) -> Iterator[tuple[TaggedFormat, list[tuple[str, list[str]]]]]:
    """Each citation's tags with their lines. A line without a tag continues the last value."""
    format, length, outside = None, 0, 0
    fields: list[tuple[str, list[str]]] = []
    for line in filter(None, map(str.rstrip, file.lines())):
        started = _format_starting(line)
        if format and fields and (started or re.fullmatch("ER(?: +-)?", line)):
            yield format, fields
            fields, length = [], 0
            if not started:
                continue
        format = started or format
        length = checked_length(length + len(line))
        field = format and re.match(format.field, line)
        if not fields and _BETWEEN_CITATIONS.fullmatch(line.strip()):
            continue
        if field:
            fields.append((field[1].strip(), [field[2]]))
        elif fields:
            fields[-1][1].append(line)
        elif format or (outside := outside + 1) <= _MAX_PREAMBLE:
            file.left_out["lines outside the citations"] += 1
        else:
            break
    if format and fields:
        yield format, fields
    elif outside and not format:
        file.line = 0
        raise Malformed(
            "expected a line such as PMID- 123 or TY  - JOUR near the top, "
            f"not {quote(line)}; --from text reads the file as it is"
        )


def checked_length(length: int) -> int:
    if length > MAX_RECORD:
        raise OverLimit(f"a citation is longer than the limit of {MAX_RECORD:,} characters")
    return length


def keys_of_table(names: Collection[str]) -> Keys | None:
    """The headings to read, if these are the columns of an exported search or library."""
    spelled = set(map(spelling, names))
    if spelled >= {"pt", "ti", "so"}:
        return Keys(*map(str.lower, _WEB_OF_SCIENCE))
    title, abstract, journal = (
        not spelled.isdisjoint(headings.split())
        for headings in (_HEADINGS.title, _HEADINGS.abstract, _HEADINGS.journal)
    )
    has_other_text = "abstract" not in spelling(find_field(names, None, TEXT_FIELDS) or "abstract")
    is_export = title and (abstract or journal) and any(map(_ONLY_IN_EXPORTS.fullmatch, spelled))
    return _HEADINGS if is_export and not has_other_text else None


def row_citation(row: Mapping[str, str], keys: Keys, number: int, file: InputFile) -> Document:
    """The row's other cells stay fields. One such as `Title` stands in for the usual `title`."""
    record = {spelling(name): [cell] for name, cell in row.items()}
    document = to_document(record, keys, number, file)
    abstract = find_field(row, None, keys.abstract.split())
    cells = {name: cell.strip() for name, cell in row.items() if name != abstract}
    if title := find_field(cells, None, ["title"]):
        cells[title] = document.fields["title"]
    usual = {name: value for name, value in document.fields.items() if name not in record}
    return replace(document, fields=usual | cells)
