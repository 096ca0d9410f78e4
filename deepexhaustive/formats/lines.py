"""Plain text in which each line is one document of one sentence."""

from collections.abc import Iterator

from deepexhaustive.documents import Document, Sentence
from deepexhaustive.formats.common.source import Source


def read(source: Source) -> Iterator[Document]:
    """A document's id is its line's number. An empty line counts, so that outputs line up."""
    for line in source.lines():
        yield Document(str(source.line), line, (), (Sentence(0, len(line)),))
