"""Refuse to write documents that could not be read back."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from numbers import Integral, Real

from deepexhaustive.documents import Document, Mention
from deepexhaustive.errors import Error
from deepexhaustive.formats.common.display import quote


def checked_documents(documents: object, left_out: Counter[str]) -> Iterator[Document]:
    """The documents, each checked when it is reached, with types as readers will give them."""
    if isinstance(documents, str | bytes | dict) or not isinstance(documents, Iterable):
        raise Error(f"expected a list of documents, not {type(documents).__name__}")
    return (_checked(document, left_out) for document in documents)


def _checked(document: object, left_out: Counter[str]) -> Document:
    if not isinstance(document, Document):
        raise Error(f"expected a Document, not {type(document).__name__}")
    try:
        document = replace(document, id=str(document.id), mentions=tuple(document.mentions))
        fault = next(_faults(document), None)
    except (AttributeError, TypeError, ValueError):
        fault = "its mentions must be Mention objects, and its sentences Sentence objects"
    if fault:
        raise Error(f"document {quote(document.id)}: {fault}")
    if padded := sum(m.type != m.type.strip() for m in document.mentions):
        left_out["spaces around types"] += padded
        mentions = (replace(m, type=m.type.strip()) for m in document.mentions)
        return replace(document, mentions=tuple(mentions))
    return document


def _faults(document: Document) -> Iterator[str]:
    if not isinstance(document.text, str):
        yield f"its text must be a string, not {type(document.text).__name__}"
    fields = document.fields
    if not (isinstance(fields, Mapping) and all(isinstance(name, str) for name in fields)):
        yield "its fields must be a dictionary whose keys are strings"
    for mention in document.mentions:
        yield from _faults_of_mention(mention, len(document.text))
    offsets = [0]
    for sentence in document.sentences:
        offsets += [
            sentence.start,
            *(at for a, b in sentence.tokens for at in (a, b)),
            sentence.end,
        ]
    offsets.append(len(document.text))
    if offsets != sorted(offsets) or not all(
        issubclass(t, Integral) for t in {*map(type, offsets)}
    ):
        yield "its sentences and their tokens must lie in order within its text"


def faults_of_offsets(mention: Mention, length: int) -> Iterator[str]:
    """What keeps a mention from lying in a text of this length. Take only the first."""
    for start, end in ((mention.start, mention.end), *(mention.fragments or ())):
        if not (isinstance(start, Integral) and isinstance(end, Integral)):
            yield f"offsets must be whole numbers, not {quote(start)} and {quote(end)}"
        if not 0 <= start <= end <= length:
            yield f"{start} to {end} is not within its text"


def _faults_of_mention(mention: Mention, length: int) -> Iterator[str]:
    yield from faults_of_offsets(mention, length)
    place, score = f"the mention at {mention.start} to {mention.end}", mention.score
    if not isinstance(mention.type, str) or not mention.type.strip():
        yield f"{place} needs a type, not {quote(mention.type)}"
    if score is not None and not (isinstance(score, Real) and math.isfinite(score)):
        yield f"{place} has the score {quote(score)}, which is not a finite number"
