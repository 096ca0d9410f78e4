"""PubMed's XML: an article's title and each section of its abstract, as paragraphs."""

from collections.abc import Iterator

from deepexhaustive.documents import Document
from deepexhaustive.formats.common.source import Source
from deepexhaustive.formats.common.xml_elements import elements


def read(source: Source) -> Iterator[Document]:
    """A document's id is its PMID."""
    for citation in elements(source, "MedlineCitation", "BookDocument", "DeleteCitation"):
        if citation.tag == "DeleteCitation":  # an update file may hold nothing else
            continue
        titles = citation.findall(".//ArticleTitle") or citation.findall("Book/BookTitle")
        parts = titles[:1] + citation.findall(".//Abstract/AbstractText")
        text = "\n\n".join(filter(None, ("".join(part.itertext()) for part in parts)))
        yield Document(citation.findtext("PMID", "").strip(), text)
