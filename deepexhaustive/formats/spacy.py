"""spaCy's binary corpora (`DocBin`). Entities and the spans of every group are mentions."""

import zlib
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from deepexhaustive.documents import Document, Sentence
from deepexhaustive.formats.input_file import MAX_WHOLE_BYTES, InputFile, Malformed, OverLimit
from deepexhaustive.formats.mentions import Annotation, to_mentions
from deepexhaustive.formats.tags import UNTYPED
from deepexhaustive.text.tokens import split_sentences

_NOT_A_DOCBIN = "not a corpus that spaCy's DocBin saved"


def read(file: InputFile) -> Iterator[Document]:
    """A `DocBin` is compressed MessagePack, so loading one runs no code."""
    parts = _parts(file.load())
    try:
        from spacy.tokens import DocBin
        from spacy.vocab import Vocab
    except ImportError as error:
        raise Malformed("reading spaCy's files needs spaCy: pip install spacy") from error

    docs = (doc for part in parts for doc in DocBin().from_bytes(part).get_docs(Vocab()))
    try:
        for number, doc in enumerate(docs, 1):
            yield _document(str(number), doc, file)
    except (AttributeError, LookupError, TypeError, ValueError, AssertionError) as error:
        raise Malformed(_NOT_A_DOCBIN) from error


def _parts(content: bytes) -> list[bytes]:
    """The files that may have been joined into this one. spaCy itself would unpack any size."""
    parts, room = [], MAX_WHOLE_BYTES
    while content:
        unpacker = zlib.decompressobj()
        try:
            room -= len(unpacker.decompress(content, room + 1))
        except zlib.error as error:
            raise Malformed(_NOT_A_DOCBIN) from error
        if room < 0:
            raise OverLimit(f"larger than this format's limit of {MAX_WHOLE_BYTES:,} bytes")
        if not unpacker.eof:
            raise Malformed("spaCy's data is cut short")
        parts.append(content[: len(content) - len(unpacker.unused_data)])
        content = unpacker.unused_data
    return parts


def _document(id_: str, doc: Any, file: InputFile) -> Document:
    spans = [*doc.ents, *(span for group in doc.spans.values() for span in group)]
    distinct = dict.fromkeys((s.start_char, s.end_char, s.label_ or UNTYPED) for s in spans)
    annotations = [Annotation([(start, end)], type_) for start, end, type_ in distinct]
    file.left_out["concept ids"] += sum(bool(span.kb_id_) for span in spans)
    file.left_out["text categories"] += bool(doc.cats)
    sentences = []
    for sentence in doc.sents if doc.has_annotation("SENT_START") else _split(doc, spans):
        if tokens := tuple((t.idx, t.idx + len(t)) for t in sentence if not t.is_space):
            sentences.append(Sentence(tokens[0][0], tokens[-1][1], tokens))
    text = doc.text
    return Document(id_, text, to_mentions(file, text, annotations), tuple(sentences))


def _split(doc: Any, spans: list[Any]) -> list[Any]:
    """Sentences for a `Doc` that has none. They start only at tokens, and never in a mention."""
    inside = {token for span in spans for token in range(span.start + 1, span.end)}
    offsets = {sentence.start for sentence in split_sentences(doc.text)}
    starts = [token.i for token in doc[1:] if token.idx in offsets and token.i not in inside]
    return [doc[start:end] for start, end in pairwise([0, *starts, len(doc)])]
