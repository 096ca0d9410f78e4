"""Check documents that a user's program has built, before they are written, scored or learned."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from numbers import Integral, Real
from typing import Any

from deepexhaustive.documents import Document, Mention, Offsets, Sentence
from deepexhaustive.errors import Error
from deepexhaustive.runtime.display import quote


def checked_documents(
    documents: object, left_out: Counter[str] | None = None
) -> Iterator[Document]:
    """The documents as a reader would give them: with plain numbers, tuples and trimmed types.

    Each is checked when it is reached, and one that no file could express raises `Error`.
    """
    is_data_frame = hasattr(documents, "columns")
    is_other = is_data_frame or isinstance(documents, str | bytes | dict)
    if is_other or not isinstance(documents, Iterable):
        raise Error(f"expected a list of documents, not {type(documents).__name__}")
    return (_document(one, Counter() if left_out is None else left_out) for one in documents)


def _document(document: object, left_out: Counter[str]) -> Document:
    if not isinstance(document, Document):
        raise Error(f"expected a Document, not {type(document).__name__}")
    text, fields = document.text, document.fields
    try:
        if document.id is not None and is_missing(document.id):
            raise Error("its id is missing")
        if not isinstance(text, str):
            raise Error(f"its text must be a string, not {type(text).__name__}")
        if not (isinstance(fields, Mapping) and all(isinstance(name, str) for name in fields)):
            raise Error("its fields must be a dictionary whose keys are strings")
        mentions = tuple(_mention(m, len(text), left_out) for m in _all(document.mentions, Mention))
        sentences = checked_sentences(_all(document.sentences, Sentence), len(text))
    except (TypeError, ValueError) as error:
        problem = "fragments and tokens must be pairs of offsets"
        raise Error(f"document {quote(document.id)}: {problem}") from error
    except Error as error:
        raise Error(f"document {quote(document.id)}: {error}") from None
    fields = {name: None if is_missing(value) else value for name, value in fields.items()}
    return Document(str(document.id), text, mentions, sentences, fields=fields)


def _all(items: object, kind: type) -> tuple[Any, ...]:
    if isinstance(items, Iterable):
        items = tuple(items)
        if all(isinstance(item, kind) for item in items):
            return items
    raise Error(f"expected a list of {kind.__name__} objects, not {quote(items)}")


def _offsets(start: Any, end: Any, length: int) -> Offsets:
    if not (isinstance(start, int | Integral) and isinstance(end, int | Integral)):
        raise Error(f"offsets must be whole numbers, not {quote(start)} and {quote(end)}")
    if not 0 <= int(start) <= int(end) <= length:
        raise Error(f"{start} to {end} is not within its text")
    return int(start), int(end)


def _mention(mention: Mention, length: int, left_out: Counter[str]) -> Mention:
    start, end = _offsets(mention.start, mention.end, length)
    pieces = () if mention.fragments is None else mention.fragments
    fragments = tuple(_offsets(a, b, length) for a, b in pieces)
    type_, score = mention.type, mention.score
    if not isinstance(type_, str) or not type_.strip():
        shown = quote(type_) if isinstance(type_, str) else f"{type(type_).__name__} {quote(type_)}"
        raise Error(f"the mention at {start} to {end} needs a type that is a name, not {shown}")
    if score is not None and not (isinstance(score, float | Real) and math.isfinite(score)):
        raise Error(f"the mention at {start} to {end} needs a finite score, not {quote(score)}")
    left_out["spaces around types"] += type_ != type_.strip()
    text = mention.text if isinstance(mention.text, str) else ""
    score = None if score is None else float(score)
    return Mention(start, end, str(type_).strip(), text, score, fragments)


def checked_sentences(given: Iterable[Sentence], length: int) -> tuple[Sentence, ...]:
    """Sentences with plain numbers. Raises `Error` unless they lie in order in their text."""
    sentences, offsets = [], []
    for sentence in given:
        start, end = _offsets(sentence.start, sentence.end, length)
        tokens = [
            (a, b)
            if type(a) is type(b) is int and 0 <= a <= b <= length
            else _offsets(a, b, length)
            for a, b in sentence.tokens
        ]
        sentences.append(Sentence(start, end, tuple(tokens)))
        offsets += [start, *chain.from_iterable(tokens), end]
    if offsets != sorted(offsets):
        raise Error("its sentences and their tokens must lie in order within its text")
    return tuple(sentences)


def is_missing(value: object) -> bool:
    """Whether a value stands for a gap in a table: None, NaN, or pandas' NA or NaT."""
    if isinstance(value, float):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")
