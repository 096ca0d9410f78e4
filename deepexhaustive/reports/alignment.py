"""Align gold and predicted offsets, by counting only the characters that are not white space.

A *place* is the number of such characters that come before, counted through all documents.
Document breaks, sentence breaks and the spacing of tokens then make no difference.
"""

import logging
import os
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

from deepexhaustive.documents import Document, Mention, Offsets
from deepexhaustive.errors import Error
from deepexhaustive.formats import Paths, checked_documents, read_annotated
from deepexhaustive.formats.display import quote
from deepexhaustive.metrics import Span
from deepexhaustive.reports.bootstrap import resampling_units
from deepexhaustive.type_selection import TypeSelection

_RUN = re.compile(r"[^\s\u200b\ufeff]+")


class OffsetMap:
    """Converts offsets in a document's text to places among its visible characters."""

    def __init__(self, text: str, origin: int = 0) -> None:
        self.runs = [match.span() for match in _RUN.finditer(text)]
        self.places = list(accumulate((end - start for start, end in self.runs), initial=origin))

    def place(self, offset: int) -> int:
        """The place of an offset. One in white space has that of the next visible character."""
        run = bisect_left(self.runs, (offset, 0))
        overshoot = max(self.runs[run - 1][1] - offset, 0) if run else 0
        return self.places[run] - overshoot

    def span(self, offsets: Offsets) -> Offsets:
        return self.place(offsets[0]), self.place(offsets[1])

    def offset(self, place: int) -> int:
        """The offset of the visible character at a place."""
        run = bisect_right(self.places, place) - 1
        return self.runs[run][0] + place - self.places[run]


class GoldText:
    """The gold documents as one text, in which a place can be looked up. They must have tokens."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self.documents = documents
        self.text = "\n".join(document.text for document in documents)
        self.scale = scale = OffsetMap(self.text)
        self.size = scale.places[-1]
        self.document_starts: list[int] = []
        self._token_starts: list[int] = []
        self._token_ends: list[int] = []
        starts, origin = {0}, 0
        for document in documents:
            self.document_starts.append(scale.place(origin))
            for sentence in document.sentences:
                starts.add(scale.place(origin + sentence.start))
                self._token_starts += [scale.place(origin + start) for start, _ in sentence.tokens]
                self._token_ends += [scale.place(origin + end) for _, end in sentence.tokens]
            origin += len(document.text) + 1
        self.sentence_starts = sorted({*starts, *self.document_starts})
        # The pieces of each discontinuous mention, numbered from 1. The number is its span's
        # unit, so that it matches only a mention with the same gaps. Other spans have unit 0.
        self._units: dict[tuple[Offsets, ...], int] = {}
        self._pieces: dict[int, tuple[Offsets, ...]] = {}

    def spans(self, documents: Sequence[Document]) -> dict[Span, tuple[str, Mention]]:
        """Each mention as a span of places, with its document's id and the mention itself.

        Raises `Error` unless the documents hold this text.
        """
        found, origin = {}, 0
        for document in _in_gold_order(self.documents, documents):
            scale = OffsetMap(document.text, origin)
            for mention in document.mentions:
                pieces = mention.fragments or ((mention.start, mention.end),)
                places = tuple(map(scale.span, pieces))
                span = Span(self._unit(places), places[0][0], places[-1][1], mention.type)
                if not mention.text:
                    text = " ".join(document.text[start:end] for start, end in pieces)
                    mention = replace(mention, text=text)
                found[span] = document.id, mention
            origin = scale.places[-1]
        return found

    def _unit(self, places: tuple[Offsets, ...]) -> int:
        if not any(a[1] < b[0] for a, b in pairwise(places)):
            return 0
        unit = self._units.setdefault(places, len(self._units) + 1)
        self._pieces[unit] = places
        return unit

    def pieces(self, span: Span) -> tuple[Offsets, ...]:
        """The places of each of a span's pieces. A continuous span has one."""
        return self._pieces.get(span.unit, ((span.start, span.end),))

    def count_tokens(self, span: Span) -> int:
        """How many gold tokens a span touches."""
        return sum(
            bisect_left(self._token_starts, end) - bisect_right(self._token_ends, start)
            for start, end in self.pieces(span)
        )

    def bootstrap_units(self, gold: Iterable[Span]) -> tuple[str, Callable[[Span], int]]:
        """What the bootstrap should resample, and a function that gives a span's unit."""
        # Some formats give each sentence as a record, with the id of its document.
        numbers: dict[str | int, int] = {}
        merged = [numbers.setdefault(d.id or k, k) for k, d in enumerate(self.documents)] or [0]
        documents = [
            merged[bisect_right(self.document_starts, s) - 1] for s in self.sentence_starts
        ]

        def sentence(span: Span) -> int:
            return bisect_right(self.sentence_starts, span.start) - 1

        name, units = resampling_units(documents, list(map(sentence, gold)))
        return name, lambda span: units[sentence(span)]

    def document_at(self, place: int) -> Document:
        return self.documents[bisect_right(self.document_starts, place) - 1]

    def whole_sentences(self, start: int, end: int) -> Offsets:
        """Two places, moved outward to the nearest sentence breaks."""
        starts = self.sentence_starts
        after = bisect_left(starts, max(end, start + 1))
        return (
            starts[bisect_right(starts, start) - 1],
            starts[after] if after < len(starts) else self.size,
        )

    def offsets(self, start: int, end: int) -> Offsets:
        """Where the characters between two places lie in `text`."""
        first = self.scale.offset(start) if start < self.size else len(self.text)
        return first, self.scale.offset(end - 1) + 1 if start < end else first


def _in_gold_order(gold: Sequence[Document], predicted: Sequence[Document]) -> Sequence[Document]:
    """The predicted documents, matched by id or by text. Raises `Error` if the texts differ."""
    if predicted is gold or characters(predicted) == (wanted := characters(gold)):
        return predicted
    by_id = {document.id: document for document in predicted}
    if len(by_id) == len(predicted) and sorted(by_id) == sorted(d.id for d in gold):
        predicted = [by_id[document.id] for document in gold]
    else:
        predicted = _by_text(gold, predicted)
    if (found := characters(predicted)) == wanted:
        return predicted
    differences = (i for i, (a, b) in enumerate(zip(wanted, found, strict=False)) if a != b)
    place = next(differences, min(len(wanted), len(found)))
    raise Error(
        f"the texts differ: the gold {_describe(gold, place)}, "
        f"where the prediction {_describe(predicted, place)}"
    )


def _by_text(gold: Sequence[Document], predicted: Sequence[Document]) -> Sequence[Document]:
    """The predicted documents in the gold's order if each text has a partner, or else as given."""
    waiting = defaultdict(list)
    for document in reversed(predicted):
        waiting[characters([document])].append(document)
    matched = [same.pop() for document in gold if (same := waiting[characters([document])])]
    return matched if len(matched) == len(gold) == len(predicted) else predicted


def characters(documents: Sequence[Document]) -> str:
    """All the documents' text, without white space."""
    return "".join("".join(_RUN.findall(document.text)) for document in documents)


def _describe(documents: Sequence[Document], place: int) -> str:
    """For a message: what the documents have at a place, and where that is."""
    origin = sentences = 0
    for document in documents:
        scale = OffsetMap(document.text, origin)
        if place < scale.places[-1]:
            offset = scale.offset(place)
            word = scale.runs[bisect_right(scale.places, place) - 1][0]
            shown = document.text[max(word, offset - 20) : offset + 30].partition("\n")[0]
            sentences += sum(sentence.start <= offset for sentence in document.sentences)
            where = f"document {document.id[:60]!r}, character {offset}"
            sentence = f"sentence {sentences}, " if document.sentences else ""
            return f"has {shown!r} ({sentence}{where})"
        origin, sentences = scale.places[-1], sentences + len(document.sentences)
    return "has ended"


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
