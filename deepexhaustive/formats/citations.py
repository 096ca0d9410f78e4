"""Citations in PubMed's XML, its MEDLINE format or RIS: a title and an abstract, as paragraphs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, repeat
from xml.etree.ElementTree import Element

from deepexhaustive.documents import Document
from deepexhaustive.formats.detection import MAX_PREAMBLE
from deepexhaustive.formats.display import quote
from deepexhaustive.formats.input_file import MAX_RECORD, InputFile, Malformed, OverLimit
from deepexhaustive.formats.records import elements

_WHITE_SPACE = re.compile(r"\s{2,}|[\t\r\n]")
_FIELD = re.compile(r"([A-Z][A-Z\d ]{3})-(?: |$)(.*)")
# By the field that starts a citation: the fields of its id, title and abstract, each best first.
_LAYOUTS = {"PMID": ("PMID", "TI TT BTI", "AB OAB"), "TY": ("AN DO ID", "TI T1", "AB N2")}


def read(file: InputFile) -> Iterator[Document]:
    """A document's id is its PMID."""
    return _of_xml(file) if file.head().lstrip().startswith("<") else _of_fields(file)


def _of_fields(file: InputFile) -> Iterator[Document]:
    for number, fields in enumerate(_citations(file), 1):
        ids, titles, abstracts = (
            next((fields[name] for name in names.split() if name in fields), [])
            for names in _LAYOUTS[next(iter(fields))]
        )
        if "AB" in fields:
            others, languages = fields.get("OAB", []), chain(fields.get("OABL", ()), repeat("eng"))
            english = [text for text, code in zip(others, languages, strict=False) if code == "eng"]
            file.left_out["abstracts in another language"] += len(others) - len(english)
            abstracts += english
        yield Document(
            ids[0] if ids else str(number), "\n\n".join(filter(None, titles + abstracts))
        )


def _citations(file: InputFile) -> Iterator[dict[str, list[str]]]:
    """Each citation's values by their fields. A line without a field continues the last value."""
    fields: list[tuple[str, list[str]]] = []
    length = 0
    for line in chain(filter(str.strip, file.lines()), ["PMID- "]):
        found = _FIELD.match(line)
        name = found[1].strip() if found else ""
        if name in _LAYOUTS and fields:
            values = defaultdict(list)
            for key, lines in fields:
                values[key].append(_WHITE_SPACE.sub(" ", " ".join(lines)).strip())
            yield dict(values)
            fields, length = [], 0
        if (length := length + len(line)) > MAX_RECORD:
            raise OverLimit(f"a citation is longer than the limit of {MAX_RECORD:,} characters")
        if not fields and name not in _LAYOUTS:
            if file.line > MAX_PREAMBLE:
                raise Malformed(f"expected a line such as PMID- 123, not {quote(line)}")
            file.left_out["lines above the first citation"] += 1
        elif found:
            fields.append((name, [found[2]]))
        else:
            fields[-1][1].append(line)


def _of_xml(file: InputFile) -> Iterator[Document]:
    for citation in elements(file.bytes, "MedlineCitation", "BookDocument", "DeleteCitation"):
        if citation.tag != "DeleteCitation":  # an update file may hold nothing else
            parts = [_title(citation, file), *_abstract(citation, file)]
            yield Document(citation.findtext("PMID", "").strip(), "\n\n".join(filter(None, parts)))


def _title(citation: Element, file: InputFile) -> str:
    article, original, book = (
        _text(citation.find(path))
        for path in (".//ArticleTitle", ".//VernacularTitle", "Book/BookTitle")
    )
    file.left_out["titles in another language"] += bool(article and original)
    return article or original or book


def _abstract(citation: Element, file: InputFile) -> list[str]:
    """The article's abstract, then any others, such as a summary in plain language."""
    sections = citation.findall(".//Abstract/AbstractText")
    others = citation.findall("OtherAbstract")
    english = [other for other in others if other.get("Language", "eng") == "eng"]
    if sections or english:
        file.left_out["abstracts in another language"] += len(others) - len(english)
        others = english
    sections += [section for other in others for section in other.findall("AbstractText")]
    return list(map(_text, sections))


def _text(element: Element | None) -> str:
    """Line breaks only lay out the markup, as of a formula, so they must not end sentences."""
    return "" if element is None else _WHITE_SPACE.sub(" ", "".join(element.itertext())).strip()
