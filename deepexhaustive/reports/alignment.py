"""Align gold and predicted offsets, by counting only the characters that are not white space.

A *place* is the number of such characters that come before, counted through all documents.
Document breaks, sentence breaks and the spacing of tokens then make no difference.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from deepexhaustive.documents import Document, Mention, Offsets
from deepexhaustive.errors import Error
from deepexhaustive.metrics import Span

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
