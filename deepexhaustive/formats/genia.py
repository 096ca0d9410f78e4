"""GENIA's term corpus, with the five types and the coordination rule of the paper's Table 1."""

from collections.abc import Iterator

from deepexhaustive.corpora.genia import read_article
from deepexhaustive.documents import Document
from deepexhaustive.formats.input_file import InputFile
from deepexhaustive.formats.records import elements


def read(file: InputFile) -> Iterator[Document]:
    """One document per article, with one sentence per line."""
    for article in elements(file.bytes, "article"):
        document = read_article(article)
        terms = len(article.findall(".//cons[@sem]"))
        file.left_out["terms of other types or shapes"] += terms - len(document.mentions)
        yield document
