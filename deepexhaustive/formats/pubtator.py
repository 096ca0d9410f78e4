"""NCBI's two formats of annotated literature: PubTator, and BioC as XML or JSON.

PubTator has the lines `id|t|title` and `id|a|abstract`, and then one mention or relation per line.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from deepexhaustive.documents import Document, Sentence
from deepexhaustive.formats import writing
from deepexhaustive.formats.input_file import InputFile, Malformed
from deepexhaustive.formats.mentions import (
    Annotation,
    choose,
    encoded,
    fit_to_text,
    interpret,
    length_in,
    refuse_too_many,
    to_mentions,
    units_for,
    whole_number,
)
from deepexhaustive.formats.records import elements, expected_shape, records
from deepexhaustive.formats.tags import UNTYPED
from deepexhaustive.runtime.display import one_line, quote

_TEXT = re.compile(r"([^|\t]*+)\|([taTA])\|(.*)")
_TITLE_END = re.compile(r"\n|(?<=[.?!]) (?![a-z])|\Z")
_UNFIT_IN_ID = re.compile(r"[\s|\ufeff]")


def read(file: InputFile) -> Iterator[Document]:
    """The text is the title, a space and the abstract."""
    id_, parts = None, [""]
    annotations: list[Annotation] = []
    for line in filter(str.strip, file.lines()):
        text = _TEXT.match(line)
        with file.record():
            if text and text[2] in "tT":
                if id_ is not None:
                    yield _document(id_, parts, annotations, file)
                id_, parts, annotations = text[1].strip(), [text[3]], []
            elif id_ != (text[1] if text else line.partition("\t")[0]).strip():
                raise Malformed(f"expected a title such as 123|t|Title before {quote(line)}")
            elif text and len(parts) == 1:
                parts.append(text[3])
            else:
                annotations += _annotation(line, file)
                refuse_too_many(len(annotations))
    if id_ is not None:
        yield _document(id_, parts, annotations, file)


def _annotation(line: str, file: InputFile) -> Iterator[Annotation]:
    fields = line.split("\t")
    if len(fields) >= 5 and fields[1].strip().isdecimal():
        offsets = whole_number(fields[1]), whole_number(fields[2])
        file.left_out["concept ids"] += "".join(fields[5:]).strip() not in ("", "-")
        yield Annotation([offsets], fields[4], fields[3], line=file.line)
    elif len(fields) >= 3 and any(map(str.isalpha, fields[1])):
        file.left_out["relations"] += 1
    else:
        raise Malformed(f"expected id, start, end, text and type with tabs, not {quote(line)}")


def _document(
    id_: str, parts: list[str], annotations: list[Annotation], file: InputFile
) -> Document:
    parts = parts if parts[-1] else parts[:1]
    versions = " ".join(parts), " ".join(map(str.rstrip, parts))
    return Document(id_, *fit_to_text(file, versions, annotations))


def render(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    """The title is the first line or sentence. Offsets are unchanged."""
    for number, document in enumerate(documents, 1):
        id_ = (
            writing.replace_unfit(
                _UNFIT_IN_ID, "_", document.id, left_out, "spaces and bars in ids"
            )
            or number
        )
        text, cut = one_line(document.text), next(_TITLE_END.finditer(document.text)).start()
        lines = [f"{id_}|t|{text[:cut]}", f"{id_}|a|{text[cut + 1 :]}"]
        for m in writing.continuous_mentions(document, left_out):
            type_ = one_line(m.type)
            left_out["tabs and line breaks in types"] += type_ != m.type
            lines.append(f"{id_}\t{m.start}\t{m.end}\t{text[m.start : m.end]}\t{type_}\t-")
        changed = sum(map(str.__ne__, text, document.text)) - document.text.startswith("\n", cut)
        left_out["tabs and line breaks"] += changed
        writing.count_scores_and_tokens(document, left_out)
        yield "\n".join(lines) + "\n\n"


Node = dict[str, Any]  # a document, passage, sentence or annotation, as BioC's JSON has it

_MAX_GAP = 1_000
_LISTS = ("passage", "sentence", "annotation", "relation", "location")


class _Passage(NamedTuple):
    """A passage or a sentence that has text, with the annotations that it contains."""

    text: str
    offset: int | None
    annotations: list[Annotation]
    is_sentence: bool


class _JoinedPassages(NamedTuple):
    """A document's text, its annotations counted from that text's start, and its passages."""

    text: str
    annotations: list[Annotation]
    places: list[Sentence]
    misplaced: int


def read_bioc(file: InputFile) -> Iterator[Document]:
    if file.head().lstrip().startswith(("{", "[")):
        nodes = (node for record in records(file) for node in _json_documents(record))
    else:
        nodes = (_as_json(element) for element in elements(file.bytes, "document"))
    for number, node in enumerate(nodes, 1):
        id_ = "" if node.get("id") is None else str(node["id"]).strip()
        id_ = id_ or str(number)
        with file.record(f"document {quote(id_)}"), expected_shape():
            yield _bioc_document(id_, node, file)


def _json_documents(record: Any) -> list[Node]:
    """A record is a collection, PubTator 3's answer, or one document."""
    with expected_shape():
        nodes = record.get("documents", record.get("PubTator3", [record]))
        if not all(node.keys() & {"passages", "text"} for node in nodes):
            raise Malformed("expected BioC documents, with the key 'passages'")
    return nodes


def _as_json(element: Element) -> Node:
    node: Node = {**element.attrib}
    for child in element:
        if child.tag in _LISTS:
            node.setdefault(f"{child.tag}s", []).append(_as_json(child))
        elif child.tag == "infon":
            node.setdefault("infons", {})[child.get("key", "")] = child.text
        else:
            node[child.tag] = "".join(child.itertext())
    return node


def _bioc_document(id_: str, node: Node, file: InputFile) -> Document:
    passages: list[_Passage] = []
    loose: list[Annotation] = []
    _collect(node, "document", passages, loose, file)
    # The specification counts bytes, and most files count characters.
    units = units_for("".join(passage.text for passage in passages))
    layouts = {unit: _lay_out(passages, loose, unit) for unit in units}
    chosen = choose(
        file,
        (
            candidate._replace(unlikely=False)
            for unit, layout in layouts.items()
            for candidate in interpret(layout.text, layout.annotations, [unit])
        ),
    )
    layout = layouts[chosen.counting]
    file.left_out["passage offsets that their mentions contradict"] += layout.misplaced
    sentences = layout.places if all(passage.is_sentence for passage in passages) else []
    mentions = to_mentions(file, chosen.text, chosen.annotations)
    return Document(id_, chosen.text, mentions, tuple(sentences))


def _collect(
    node: Node, kind: str, passages: list[_Passage], loose: list[Annotation], file: InputFile
) -> None:
    """Add the parts that have text to `passages`, and the annotations of the others to `loose`."""
    annotations = [_bioc_annotation(item, file) for item in node.get("annotations") or ()]
    file.left_out["relations"] += len(node.get("relations") or ())
    text, offset = node.get("text") or "", node.get("offset")
    if text.strip() and kind != "repeated":
        offset = None if offset in (None, "") else whole_number(offset)
        passages.append(_Passage(text, offset, annotations, kind == "sentences"))
    else:
        loose += annotations
    squeezed = "".join(text.split())
    for key in ("passages", "sentences"):
        position = 0
        for part in node.get(key) or ():
            # A part may repeat the text of the whole.
            found = squeezed.find("".join((part.get("text") or "").split()), position)
            position = max(position, found)
            _collect(part, "repeated" if squeezed and found >= 0 else key, passages, loose, file)


def _bioc_annotation(node: Node, file: InputFile) -> Annotation:
    infons = {key.lower(): value for key, value in (node.get("infons") or {}).items()}
    type_ = infons.pop("type", None) or node.get("type") or UNTYPED
    file.left_out["concept ids and other infons"] += len(infons)
    fragments = []
    for location in node.get("locations") or ():
        start = whole_number(location.get("offset"))
        fragments.append((start, start + whole_number(location.get("length"))))
    return Annotation(fragments, type_, node.get("text"))


def _lay_out(passages: list[_Passage], loose: list[Annotation], unit: str) -> _JoinedPassages:
    """Join the passages, with `unit` as what offsets count."""
    parts, annotations = [], []
    places: list[Sentence] = []
    origins, shifts = [], []  # where annotations take each passage to be, and how far it moved
    length = characters = misplaced = 0
    for passage in passages:
        following = length + bool(places)
        stated = following if passage.offset is None else passage.offset
        # Published corpora have passages whose offset disagrees with their own annotations.
        origin = max((stated, following), key=lambda at: _agreement(passage, at, unit))
        misplaced += origin != stated
        gap = (origin if 0 <= origin - length <= _MAX_GAP else following) - length
        origins.append(origin)
        shifts.append(length + gap - origin)
        parts += ["\n".rjust(gap) if gap else "", passage.text]
        length += gap + length_in(unit, passage.text)
        places.append(Sentence(characters + gap, characters + gap + len(passage.text)))
        characters = places[-1].end
        annotations += [annotation.shifted(shifts[-1]) for annotation in passage.annotations]
    for annotation in loose:
        start = min(annotation.fragments, default=(0, 0))[0]
        nearest = max(bisect_right(origins, start) - 1, 0)
        annotations.append(annotation.shifted(shifts[nearest] if shifts else 0))
    return _JoinedPassages("".join(parts), annotations, places, misplaced)


def _agreement(passage: _Passage, origin: int, unit: str) -> int:
    """How many annotations quote the passage at their offsets, if it starts at `origin`."""
    content, width = encoded(passage.text, unit)
    return sum(
        content.startswith(encoded(annotation.quoted or "", unit)[0], (start - origin) * width)
        for annotation in passage.annotations
        for start, _ in annotation.fragments
        if start >= origin
    )
