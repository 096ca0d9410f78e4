"""Plain text in which each line is one document of any number of sentences."""

from collections.abc import Iterator

from deepexhaustive.documents import Document
from deepexhaustive.formats.common.input_file import InputFile


def read(file: InputFile) -> Iterator[Document]:
    """A document's id is its line's number. An empty line counts, so that outputs line up."""
    for line in file.lines():
        yield Document(str(file.line), line)
