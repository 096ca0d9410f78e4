"""GENIA's term corpus, with the five types and the coordination rule of the paper's Table 1."""

import re
from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element

from deepexhaustive.documents import Document, Mention, Offsets, Sentence
from deepexhaustive.formats.input_file import InputFile
from deepexhaustive.formats.records import elements
from deepexhaustive.text.tokens import split_tokens

FIRST_TYPE = re.compile(r"G#(DNA|RNA|protein|cell_line|cell_type)?")
# A part of a coordination is a prefix ("T*") or a suffix ("*cells"), by where its star stands.
_PART = {(False, True): "P", (True, False): "S"}


def read(file: InputFile | IO[bytes]) -> Iterator[Document]:
    """One document per article, with one sentence per line."""
    for article in elements(file.bytes if isinstance(file, InputFile) else file, "article"):
        document = _article(article)
        if isinstance(file, InputFile):
            terms = len(article.findall(".//cons[@sem]"))
            file.left_out["terms of other types or shapes"] += terms - len(document.mentions)
        yield document


def _article(article: Element) -> Document:
    lines = list(article.iter("sentence"))
    text = "\n".join("".join(element.itertext()) for element in lines)
    types: dict[Offsets, str] = {}
    sentences = []
    start = 0
    for element in lines:
        end = _collect(element, text, start, types)
        sentences.append(Sentence(start, end, split_tokens(text, "alphanumeric", start, end)))
        start = end + 1
    mentions = (Mention(a, b, type_, text[a:b]) for (a, b), type_ in sorted(types.items()))
    id_ = article.findtext("articleinfo/bibliomisc", "")
    return Document(id_, text, tuple(mentions), tuple(sentences))


def _collect(element: Element, text: str, start: int, types: dict[Offsets, str]) -> int:
    """Add the mentions of an element that begins at `start` to `types`, and return its end."""
    end = start + len(element.text or "")
    parts = []
    for child in element:
        child_end = _collect(child, text, end, types)
        parts.append(("" if "sem" in child.attrib else child.get("lex", ""), end, child_end))
        end = child_end + len(child.tail or "")
    meaning = element.get("sem", "")
    named = FIRST_TYPE.search(meaning)
    if named and named[1]:
        span = _conjunct(parts, text) if meaning.startswith("(") else (start, end)
        if span:
            first, after = span
            covered = text[first:after]
            first += len(covered) - len(covered.lstrip())
            # Children came first, so the outer element's label wins.
            types[first, first + len(covered.strip())] = named[1]
    return end


def _conjunct(parts: list[tuple[str, int, int]], text: str) -> Offsets | None:
    """The contiguous conjunct of a coordination: "T cells" in "B and T cells"."""
    shape = "".join(_PART.get((lex.startswith("*"), lex.endswith("*")), "?") for lex, _, _ in parts)
    if not re.fullmatch("P+S|PS+", shape):
        return None
    joint = shape.index("S")
    (_, start, prefix_end), (_, suffix_start, end) = parts[joint - 1 : joint + 1]
    return None if text[prefix_end:suffix_start].strip() else (start, end)
