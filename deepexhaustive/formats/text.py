"""Plain text, untouched. A file is one document, unless it is too long to hold at once."""

import re
from collections.abc import Iterator

from deepexhaustive.documents import Document
from deepexhaustive.formats.common.input_file import InputFile

MAX_PART = 1_000_000
# Where to cut, best first: after a paragraph, a line, a sentence, a word.
_CUTS = [re.compile(rf"(?s:.*){cut}") for cut in (r"\n[ \t\r]*+\n", r"\n", r"[.!?。]\s", r"\s")]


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
