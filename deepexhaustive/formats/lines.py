"""Plain text in which each line is one document of one sentence."""

import logging
from collections.abc import Iterator

from deepexhaustive.documents import Document, Sentence
from deepexhaustive.formats.common.input_file import InputFile
from deepexhaustive.text.tokens import split_sentences

log = logging.getLogger(__name__)

_LINES_TO_CHECK, _CHARACTERS_TO_CHECK = 200, 2000


def read(file: InputFile) -> Iterator[Document]:
    """A document's id is its line's number. An empty line counts, so that outputs line up."""
    checked = inner_ends = 0
    for line in file.lines():
        if checked < _LINES_TO_CHECK and line.strip():
            checked += 1
            inner_ends += len(list(split_sentences(line[:_CHARACTERS_TO_CHECK]))[1:])
            # A single end within a line may be an abbreviation that the rules do not know.
            if inner_ends >= max(2, checked / 2):
                checked = _LINES_TO_CHECK
                log.warning(
                    "%s: these lines look like paragraphs, but each is read as one sentence, which "
                    "loses mentions; tag --paragraphs, or --from paragraphs, splits them",
                    file.place(),
                )
        yield Document(str(file.line), line, (), (Sentence(0, len(line)),))
