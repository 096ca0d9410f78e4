"""Read literature: PubMed's XML and text formats, PMC's JATS, and EndNote's XML.

Exports that consist of tagged lines, such as MEDLINE and RIS, are passed on to `citations`.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from xml.etree.ElementTree import Element

from deepexhaustive.documents import Document
from deepexhaustive.formats import citations
from deepexhaustive.formats.citations import Keys
from deepexhaustive.formats.input_file import InputFile, Malformed
from deepexhaustive.formats.records import elements
from deepexhaustive.runtime.display import quote

_KEYS = Keys(id="pmid pmcid id doi")
_PUBMED_RECORDS = ("MedlineCitation", "PubmedArticle", "BookDocument", "DeleteCitation")
# Paths to the parts of a citation in each kind of XML, best first.
_PUBMED_PATHS = {
    "title": ".//ArticleTitle .//VernacularTitle Book/BookTitle",
    "year": ".//PubDate/Year .//PubDate/MedlineDate",
    "journal": ".//Journal/Title Book/BookTitle",
    "doi": ".//ELocationID[@EIdType='doi'] PubmedData/ArticleIdList/ArticleId[@IdType='doi']",
    "pmid": "PMID MedlineCitation/PMID",
}
_JATS_PATHS = {
    "title": "front/article-meta/title-group/article-title",
    "year": "front/article-meta/pub-date/year",
    "journal": "front/journal-meta//journal-title",
    "doi": "front/article-meta/article-id[@pub-id-type='doi']",
    "pmid": "front/article-meta/article-id[@pub-id-type='pmid']",
    "pmcid": "front/article-meta/article-id[@pub-id-type='pmcid'] "
    "front/article-meta/article-id[@pub-id-type='pmc']",
}
_ENDNOTE_PATHS = {
    "id": "accession-num",
    "title": "titles/title",
    "abstract": "abstract",
    "year": "dates/year",
    "journal": "periodical/full-title titles/secondary-title",
    "doi": "electronic-resource-num",
}
_JATS_BLOCKS = {"p", "title", "tr", "caption", "term", "def", "list-item", "preformat"}
_JATS_NOT_TEXT = {"label", "object-id", "ref-list", "tex-math", "disp-formula", "permissions"}
_JATS_NOT_TEXT |= {"annotation", "contrib-group", "aff"}
# Characters that XML cannot contain stand for a paragraph's edge and a reference to the literature.
_BREAK, _CITED = "\0", "\1"
_CITED_RUN = r"\x01(?:[\s,;\u2013\u2212-]{0,6}\x01)*+"
_CITATIONS = re.compile(
    rf"\s?(?:<sup>[\[( ]?{_CITED_RUN}[\]) ]?</sup>|\[{_CITED_RUN}\]|\({_CITED_RUN}\)|{_CITED_RUN})"
)

# In PubMed's text formats, as in "J Invent Med. 2021 Mar;12(3):101-108."
_SOURCE = r"([^.?!]{2,200})\. ((?:1[89]|20)\d\d)(?: [A-Z][a-z]{2}|[;:.(])"
_SOURCE_PARAGRAPH = re.compile(rf"(?:\d+\. )?{_SOURCE}")
_NUMBER = re.compile(r"\d+\. ")
_PMID_LINE = re.compile(r"(?m)^PMID: (\d+) *(?:\[.*\] *)?$")
_SUMMARY = re.compile(rf"\d+: (?:[^.]*+\. )?(.{{1,1000}}?[.?!]) {_SOURCE}.*PMID: (\d+)")
# The last alternative is a heading such as "Comment in" above an indented list of citations.
_NOT_ABSTRACT = re.compile(
    r"(?:Author information|Collaborators|Conflict of interest statement|In|DOI|PMCID|PMID):"
    r"|\[Article in |[A-Z][a-z ]{5,40}\n {4}\S"
)
_LONGEST_NOTICE = 400


def looks_like_citations(head: str) -> bool:
    """Whether the start of a file is that of an export in one of the formats that are not XML."""
    return citations.looks_tagged(head) or _is_abstract_text(head) or _is_summary_text(head)


def read(file: InputFile) -> Iterator[Document]:
    head = re.sub("\r\n?", "\n", file.head())
    if _is_abstract_text(head):
        return _abstract_text(file)
    if not head.lstrip().startswith("<"):
        return _summary_text(file) if _is_summary_text(head) else citations.read_tagged(file)
    if "<records>" in head:
        return _endnote_xml(file)
    return _jats(file) if re.search(r"<article[\s>]", head) else _pubmed_xml(file)


def _pubmed_xml(file: InputFile) -> Iterator[Document]:
    file.findings.kind = "PubMed XML"
    for number, citation in enumerate(elements(file.bytes, *_PUBMED_RECORDS), 1):
        if citation.tag == "DeleteCitation":  # an update file may contain nothing else
            continue
        sections = citation.findall(".//Abstract/AbstractText")
        others = citation.findall(".//OtherAbstract")
        english = [other for other in others if other.get("Language", "eng") == "eng"]
        if sections or english:
            file.left_out["abstracts in another language"] += len(others) - len(english)
            others = english
        sections += [section for other in others for section in other.findall("AbstractText")]
        record = _record(citation, _PUBMED_PATHS) | {"abstract": _paragraphs(sections)}
        yield citations.to_document(record, _KEYS, number, file)


def _jats(file: InputFile) -> Iterator[Document]:
    file.findings.kind = "JATS articles"
    for number, article in enumerate(elements(file.bytes, "article"), 1):
        record = _record(article, _JATS_PATHS)
        record["pmcid"] = [f"PMC{id_.strip().removeprefix('PMC')}" for id_ in record["pmcid"]]
        record["abstract"] = _paragraphs(article.findall("front/article-meta/abstract"))
        body = _paragraphs([*article.findall("body"), *article.findall("floats-group")])
        appended = [*article.findall("back//app"), *article.findall("sub-article")]
        file.left_out["appendices and sub-articles"] += len(appended)
        yield citations.to_document(record, _KEYS, number, file, body)


def _endnote_xml(file: InputFile) -> Iterator[Document]:
    file.findings.kind = "EndNote XML"
    for number, element in enumerate(elements(file.bytes, "record"), 1):
        yield citations.to_document(_record(element, _ENDNOTE_PATHS), _KEYS, number, file)


def _record(element: Element, paths: dict[str, str]) -> dict[str, list[str]]:
    return {
        key: [text for path in choices.split() for text in _paragraphs(element.findall(path))]
        for key, choices in paths.items()
    }


def _paragraphs(parts: Iterable[Element]) -> list[str]:
    texts = (_CITATIONS.sub("", "".join(_pieces(part))) for part in parts)
    return [one for text in texts for one in text.split(_BREAK) if one.strip()]


def _pieces(element: Element) -> Iterator[str]:
    """The text in and below an element. Superscripts keep their tags, for `without_markup`."""
    if element.tag == "xref" and element.get("ref-type") in ("bibr", "fn", "table-fn", "aff"):
        yield _CITED
    elif element.tag not in _JATS_NOT_TEXT:
        edge = _BREAK if element.tag in _JATS_BLOCKS else " " if element.tag == "break" else ""
        yield ("<sup>" if element.tag == "sup" else edge) + (element.text or "")
        for position, child in enumerate(element):
            if position and element.tag == "tr":
                yield " | "
            yield from _pieces(child)
            yield child.tail or ""
        yield "</sup>" if element.tag == "sup" else edge


def _is_abstract_text(head: str) -> bool:
    """Whether it starts with a journal, or with a book's numbered title, and has a PMID's line."""
    first, *rest = re.split(r"\n\s*\n", head.lstrip(), maxsplit=5)
    is_book = _NUMBER.match(first) and any(one.startswith("In: ") for one in rest)
    starts = _SOURCE_PARAGRAPH.match(" ".join(first.split())) or "RETRACTED ARTICLE" in first[:30]
    return bool((starts or is_book) and len(rest) > 2 and _PMID_LINE.search(head))


def _is_summary_text(head: str) -> bool:
    first = re.split(r"\n\s*\n", head.lstrip(), maxsplit=1)[0]
    return bool(_SUMMARY.match(" ".join(first.split())))


def _paragraphs_of_text(file: InputFile) -> Iterator[str]:
    for is_filled, run in groupby(file.lines(), lambda line: bool(line.strip())):
        if is_filled:
            lines, length = [], 0
            for line in run:
                length = citations.checked_length(length + len(line))
                lines.append(line.rstrip())
            yield "\n".join(lines)


def _summary_text(file: InputFile) -> Iterator[Document]:
    """PubMed's "Summary (text)": a paragraph of authors, title and source for each citation."""
    file.findings.kind = "PubMed's Summary (text)"
    for number, paragraph in enumerate(_paragraphs_of_text(file), 1):
        with file.record():
            if not (found := _SUMMARY.match(line := " ".join(paragraph.split()))):
                raise Malformed(f"expected authors, title, journal and PMID, not {quote(line)}")
            values = zip(("title", "journal", "year", "pmid"), found.groups(), strict=True)
            record = {key: [value] for key, value in values} | {"doi": [line]}
            yield citations.to_document(record, Keys(id="pmid"), number, file)


def _abstract_text(file: InputFile) -> Iterator[Document]:
    """PubMed's "Abstract (text)", whose paragraphs can be told apart mostly by their order."""
    file.findings.kind = "PubMed's Abstract (text)"
    paragraphs: list[str] = []
    number, length, has_pmid = 1, 0, False
    for paragraph in _paragraphs_of_text(file):
        is_numbered = _NUMBER.match(paragraph)
        is_source = _SOURCE_PARAGRAPH.match(paragraph.replace("\n", " "))
        if (is_numbered or is_source) if has_pmid else (is_numbered and is_source and paragraphs):
            yield _abstract_citation(paragraphs, number, file)
            paragraphs, number, length, has_pmid = [], number + 1, 0, False
        length = citations.checked_length(length + len(paragraph))
        if not has_pmid:
            paragraphs.append(paragraph)
        elif not _NOT_ABSTRACT.match(paragraph):
            file.left_out["paragraphs after a citation's PMID"] += 1
        has_pmid = has_pmid or bool(_PMID_LINE.search(paragraph))
    yield _abstract_citation(paragraphs, number, file)


def _abstract_citation(paragraphs: list[str], number: int, file: InputFile) -> Document:
    """The source comes first, except for a book, and then the title, authors and abstract."""
    identifiers = paragraphs[-1]
    kept = (one for one in paragraphs[1:] if not _NOT_ABSTRACT.match(one))
    parts = [" ".join(one.split()) for one in (re.sub(r"^\d+\. ", "", paragraphs[0]), *kept)]
    if parts[0] == "RETRACTED ARTICLE" and parts[1:]:
        del parts[0]
    source = _SOURCE_PARAGRAPH.match(parts[0])
    parts = parts[1:] if source else parts
    abstract = parts[2:3]
    for part in parts[3:]:
        if part.startswith("Publisher:"):
            file.left_out["abstracts in another language"] += 1
        elif len(part) < _LONGEST_NOTICE and (part is parts[-1] or "©" in part):
            file.left_out["copyright notices"] += 1
        else:
            abstract.append(part)
    record = {
        "title": parts[:1],
        "abstract": [part.removeprefix("Publisher: ") for part in abstract],
        "journal": [source[1]] if source else [],
        "year": [source[2]] if source else [],
        "doi": re.findall(r"(?m)^DOI: (\S+)", identifiers),
        "pmid": _PMID_LINE.findall(identifiers),
    }
    return citations.to_document(record, _KEYS, number, file)
