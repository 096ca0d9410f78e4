"""Load the inputs of `score`, `compare` and `evaluate`, and reconcile their type names."""

import logging
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.formats import Paths, checked_documents, read_annotated
from deepexhaustive.formats.common.display import quote
from deepexhaustive.type_selection import TypeSelection

log = logging.getLogger(__name__)

PathOrDocuments = Paths | Iterable[Document]
GENIA_PREFIX = "G#"
_TYPES_NAMED = 8


def as_documents(given: PathOrDocuments, name: str) -> list[Document]:
    """The documents of some files, or those given. `name` is the argument's, for messages."""
    if isinstance(given, Iterator):
        given = list(given)
    paths: Any = given if isinstance(given, list | tuple) else [given]
    if paths and all(isinstance(path, str | os.PathLike) for path in paths):
        return read_annotated(paths, skip_bad=None)
    try:
        return list(checked_documents(given))
    except Error as error:
        raise Error(f"{name}: {error}") from None


def types_in(documents: Iterable[Document]) -> set[str]:
    return {mention.type for document in documents for mention in document.mentions}


def with_common_type_names(
    selection: TypeSelection | None, *sides: list[Document]
) -> list[list[Document]]:
    """Each side with the types selected, and without GENIA's prefix if only some write `G#DNA`."""
    present = [types_in(side) for side in sides]
    if prefix_differs(present):
        sides = tuple([without_prefix(document) for document in side] for side in sides)
    if selection := common_selection(selection, present, "the data"):
        sides = tuple([selection.apply(document) for document in side] for side in sides)
    return list(sides)


def common_selection(
    selection: TypeSelection | None, sides: Sequence[Collection[str]], source: str
) -> TypeSelection | None:
    """Check the selection against all sides' types, without GENIA's prefix if only some use it."""
    if not selection:
        return None
    prefix = GENIA_PREFIX if prefix_differs(sides) else ""
    selection = TypeSelection.parse(
        {old.removeprefix(prefix): new.removeprefix(prefix) for old, new in selection.pairs}
    )
    selection.check({type_.removeprefix(prefix) for types in sides for type_ in types}, source)
    return selection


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
