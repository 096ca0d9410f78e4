"""BioC XML. A document's passages and sentences are placed at their offsets in one text."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from deepexhaustive.documents import Document, Mention, Offsets, Sentence
from deepexhaustive.formats.common.display import quote
from deepexhaustive.formats.common.mentions import mention, whole_number
from deepexhaustive.formats.common.source import Malformed, Source
from deepexhaustive.formats.common.xml_elements import elements
from deepexhaustive.formats.tags import UNTYPED

_MAX_GAP = 1_000


class _Piece(NamedTuple):
    """A passage or sentence, the offset that annotations give it, and its place in the text."""

    element: Element
    origin: int
    start: int
    end: int


def read(source: Source) -> Iterator[Document]:
    for number, element in enumerate(elements(source, "document"), 1):
        id_ = element.findtext("id", "").strip() or str(number)
        try:
            yield _document(id_, element, source)
        except Malformed as error:
            raise Malformed(f"document {quote(id_)}: {error}") from error


def _document(id_: str, element: Element, source: Source) -> Document:
    text, pieces = _lay_out(element, source)
    owners = {note: piece for piece in pieces for note in piece.element.findall("annotation")}
    mentions: list[Mention] = []
    for annotation in element.iter("annotation"):
        fragments = []
        for start, end in _locations(annotation):
            nearest = max(bisect_right(pieces, start, key=lambda piece: piece.origin) - 1, 0)
            piece = owners.get(annotation, pieces[nearest]) if pieces else None
            shift = piece.start - piece.origin if piece else 0
            fragments.append((start + shift, end + shift))
        infons = {info.get("key", "").lower(): info.text for info in annotation.findall("infon")}
        type_ = infons.pop("type", None) or UNTYPED
        source.notes["concept ids and other infons"] += len(infons)
        mentions += mention(source, text, fragments, type_, annotation.findtext("text"))
    source.notes["relations"] += len(element.findall(".//relation"))
    split = all(piece.element.tag == "sentence" for piece in pieces)
    sentences = tuple(Sentence(piece.start, piece.end) for piece in pieces if split)
    return Document(id_, text, tuple(mentions), sentences)


def _lay_out(document: Element, source: Source) -> tuple[str, list[_Piece]]:
    pieces: list[_Piece] = []
    parts, length = [], 0
    for passage in document.findall("passage"):
        for element in [passage] if passage.findtext("text") else passage.findall("sentence"):
            text, following = element.findtext("text", ""), length + bool(pieces)
            stated = whole_number(element.findtext("offset") or following)
            # Published corpora have passages whose offset disagrees with their own annotations.
            origin = max((stated, following), key=lambda at: _agreement(element, text, at))
            source.notes["passage offsets that their mentions contradict"] += origin != stated
            start = origin if 0 <= origin - length <= _MAX_GAP else following
            parts += ["\n".rjust(start - length) if start > length else "", text]
            length = start + len(text)
            pieces.append(_Piece(element, origin, start, length))
    return "".join(parts), pieces


def _agreement(element: Element, text: str, origin: int) -> int:
    """How many annotations quote the text at their offsets, if it starts at `origin`."""
    return sum(
        start >= origin and text.startswith(annotation.findtext("text", ""), start - origin)
        for annotation in element.findall("annotation")
        for start, _ in _locations(annotation)
    )


def _locations(annotation: Element) -> Iterator[Offsets]:
    for location in annotation.findall("location"):
        start = whole_number(location.get("offset"))
        yield start, start + whole_number(location.get("length"))
