"""PubMed's XML: an article's title and each section of its abstract, as paragraphs."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from deepexhaustive.documents import Document
from deepexhaustive.formats.common.input_file import InputFile
from deepexhaustive.formats.common.xml_elements import elements

_LAYOUT = re.compile(r"\s{2,}|[\t\r\n]")


def read(file: InputFile) -> Iterator[Document]:
    """A document's id is its PMID."""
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
    return "" if element is None else _LAYOUT.sub(" ", "".join(element.itertext())).strip()
