"""What `score`, `compare` and `evaluate` take: documents, and the names of their types."""

import logging
import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from deepexhaustive.documents import Document, Mention, Sentence
from deepexhaustive.errors import Error
from deepexhaustive.formats import read_annotated
from deepexhaustive.formats.common.checks import faults_of_offsets
from deepexhaustive.formats.common.display import quote

log = logging.getLogger(__name__)

PathOrDocuments = str | os.PathLike[str] | Iterable[Document]
GENIA_PREFIX = "G#"
_TYPES_NAMED = 8


def as_documents(given: PathOrDocuments, name: str) -> list[Document]:
    """The documents of a file, or those given. `name` is the argument's, for messages."""
    if isinstance(given, str | os.PathLike):
        return read_annotated(given)
    if not isinstance(given, Iterable):
        raise Error(f"{name} must be a path or a list of documents, not {type(given).__name__}")
    return [_checked(document, name) for document in given]


def _checked(document: Document, name: str) -> Document:
    if not isinstance(document, Document):
        raise Error(f"each item of {name} must be a Document, not {type(document).__name__}")
    where = f"document {quote(document.id)} of {name}"
    if not isinstance(document.text, str):
        raise Error(f"{where}: its text must be a string")
    for items, kind in ((document.mentions, Mention), (document.sentences, Sentence)):
        if not isinstance(items, Collection) or not all(isinstance(item, kind) for item in items):
            raise Error(f"{where}: expected a list of {kind.__name__} objects, not {quote(items)}")
    for m in document.mentions:
        if not isinstance(m.type, str):
            raise Error(f"{where}: a mention's type must be a string, not {quote(m.type)}")
        if fault := next(faults_of_offsets(m, len(document.text)), None):
            raise Error(f"{where}: {fault}")
    return document


def types_in(documents: Iterable[Document]) -> set[str]:
    return {mention.type for document in documents for mention in document.mentions}


def with_common_type_names(*sides: list[Document]) -> list[list[Document]]:
    """Each side, without GENIA's prefix if one writes `G#DNA` where another writes `DNA`."""
    if prefix_differs([types_in(side) for side in sides]):
        return [[without_prefix(document) for document in side] for side in sides]
    return list(sides)


def prefix_differs(sides: Sequence[Collection[str]]) -> bool:
    """Whether one side has a type only without GENIA's prefix, and another has it with."""
    everywhere = {type_ for types in sides for type_ in types}
    prefixed = [(GENIA_PREFIX + type_, types) for types in sides for type_ in types]
    return any(type_ in everywhere and type_ not in types for type_, types in prefixed)


def without_prefix(document: Document) -> Document:
    mentions = (replace(m, type=m.type.removeprefix(GENIA_PREFIX)) for m in document.mentions)
    return replace(document, mentions=tuple(mentions))


def warn_if_no_type_is_shared(gold: set[str], other: set[str], name: str) -> None:
    """`name` is that of the other side, such as "the model"."""
    if gold and other and gold.isdisjoint(other):
        log.warning(
            "the gold data and %s share no type, so F is 0: the gold has %s, and %s has %s",
            *(name, list_types(gold), name, list_types(other)),
        )


def list_types(types: Collection[str]) -> str:
    """Types for a message: the first few, and how many more there are."""
    named = ", ".join(map(quote, sorted(types)[:_TYPES_NAMED]))
    more = len(types) - _TYPES_NAMED
    return f"{named} and {more:,} more" if more > 0 else named
