"""Plain text, untouched: a document for the whole file, or for each line."""

import logging
import re
from collections.abc import Iterator

from deepexhaustive.documents import Document, Sentence
from deepexhaustive.formats.input_file import InputFile

MAX_PART = 1_000_000
# Where to split, best first: after a paragraph, a line, a sentence, a word.
_CUTS = [re.compile(rf"(?s:.*){cut}") for cut in (r"\n[ \t\r]*+\n", r"\n", r"[.!?。]\s", r"\s")]
log = logging.getLogger(__name__)
_LINES_TO_CHECK, _CHARACTERS_TO_CHECK = 200, 2000


def read(file: InputFile) -> Iterator[Document]:
    """The parts of a long file join up to the whole, and are named `name@first character`."""
    name = file.document_id(".txt")
    text, origin = "", 0
    for block in file.blocks():
        text += block
        while len(text) > MAX_PART:
            cuts = (cut.match(text, MAX_PART // 2, MAX_PART) for cut in _CUTS)
            end = next((cut.end() for cut in cuts if cut), MAX_PART)
            yield Document(f"{name}@{origin}", text[:end])
            text, origin = text[end:], origin + end
    if text:
        yield Document(f"{name}@{origin}" if origin else name, text)


def read_lines(file: InputFile) -> Iterator[Document]:
    """Each line as a document of one sentence. An empty one counts, so that outputs line up."""
    from deepexhaustive.text.tokens import split_sentences  # slow to import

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


def read_paragraphs(file: InputFile) -> Iterator[Document]:
    """Each line as a document of any number of sentences. Its id is its number."""
    for line in file.lines():
        yield Document(str(file.line), line)
