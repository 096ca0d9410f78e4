"""Read gold and predicted documents, reconcile their type names, and align their offsets.

Offsets are aligned through *places*. A place is the number of visible characters (all but white
space) before an offset, counted through all documents. Document breaks, sentence breaks and the
spacing of tokens therefore make no difference.
"""

import logging
import os
import re
import shlex
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

from deepexhaustive.document_checks import checked_documents
from deepexhaustive.documents import Document, Mention, Offsets
from deepexhaustive.errors import Error
from deepexhaustive.formats import Paths, read_annotated
from deepexhaustive.metrics import Counts, Span
from deepexhaustive.reports.bootstrap import resampling_units
from deepexhaustive.runtime.display import listing, quote, visible
from deepexhaustive.type_selection import TypeSelection

log = logging.getLogger(__name__)

PathOrDocuments = Paths | Iterable[Document]
# Each mention as a span of places, with the id of its document and the mention itself.
Located = dict[Span, tuple[str, Mention]]

GENIA_PREFIX = "G#"
_TYPES_NAMED = 8
# Types that the gold data lacks get a warning if they have this share and number of predictions.
_OFTEN_SHARE, _OFTEN_COUNT = 0.05, 5
_RUN = re.compile(r"[^\s\u200b\ufeff]+")


def paths_in(given: object) -> list[Path]:
    """The paths that an argument consists of. If it is anything else, the list is empty."""
    items: Any = given if isinstance(given, list | tuple) else [given]
    return list(map(Path, items)) if all(isinstance(i, str | os.PathLike) for i in items) else []


def as_documents(given: PathOrDocuments, name: str) -> list[Document]:
    """Read files, or check documents that are in memory. Messages call the argument `name`."""
    source: Any = list(given) if isinstance(given, Iterator) else given
    if paths_in(source):
        return read_annotated(source, skip_bad=None)
    try:
        return list(checked_documents(source))
    except Error as error:
        raise Error(f"{name}: {error}") from None


def short_names(*sources: object) -> list[str]:
    """What headings call each source: its file names. Documents in memory have no name.

    The folder's name is added where the file names alone would not tell the sources apart.
    """

    def name(path: Path, parts: int) -> str:
        if str(path) == "-":
            return "standard input"
        return Path(*Path(os.path.normpath(path.absolute())).parts[-parts:]).as_posix()

    for parts in (1, 2):
        names = [listing((name(path, parts) for path in paths_in(s)), 3) for s in sources]
        if len(set(names)) == len(names) and not any(n.startswith("*") for n in names):
            break
    return names


def types_in(documents: Iterable[Document]) -> set[str]:
    return {mention.type for document in documents for mention in document.mentions}


def with_common_type_names(
    selection: TypeSelection | None, *sides: list[Document]
) -> list[list[Document]]:
    """Apply the selection to each side, and drop GENIA's prefix if only some write `G#DNA`."""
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
    """`name` is what the message calls the other side, such as "the model"."""
    if gold and other and gold.isdisjoint(other):
        log.warning(
            "the gold data and %s share no type, so F is 0: the gold has %s, and %s has %s",
            *(name, list_types(gold), name, list_types(other)),
        )


def warn_of_unannotated_types(
    by_type: Mapping[str, Counts], selection: TypeSelection | None
) -> None:
    """Name the types that are often predicted but never in the gold data, which lower precision."""
    absent = {type_: counts.predicted for type_, counts in by_type.items() if not counts.gold}
    wrong, total = sum(absent.values()), sum(counts.predicted for counts in by_type.values())
    if wrong < max(_OFTEN_COUNT, _OFTEN_SHARE * total) or wrong == total:
        return
    names = selection.names if selection else {type_: type_ for type_ in by_type}
    kept = {old: new for old, new in names.items() if new not in absent}
    choice = "--types and the other types"
    if len(kept) <= _TYPES_NAMED:
        choice = f"--types {visible(shlex.quote(str(TypeSelection.parse(kept))))}"
    pronoun = "them" if len(absent) > 1 else "that"
    advice = f"if it does not annotate {pronoun}, score with {choice}"
    if unpredicted := [type_ for type_, counts in by_type.items() if not counts.predicted]:
        advice += f"; if it calls {pronoun} {list_types(unpredicted)}, rename with --types OLD=NEW"
    log.warning(
        "the gold data has no mention of %s, so %.0f%% of the predictions count as errors; %s",
        *(list_types(absent), 100 * wrong / total, advice),
    )


def list_types(types: Collection[str]) -> str:
    """Types for a message: the first few, and how many more there are."""
    named = ", ".join(map(quote, sorted(types)[:_TYPES_NAMED]))
    more = len(types) - _TYPES_NAMED
    return f"{named} and {more:,} more" if more > 0 else named


class OffsetMap:
    """Converts offsets in a document's text to places among its visible characters."""

    def __init__(self, text: str, origin: int = 0) -> None:
        self.runs = [match.span() for match in _RUN.finditer(text)]
        self.places = list(accumulate((end - start for start, end in self.runs), initial=origin))

    def place(self, offset: int) -> int:
        """The place of an offset, or of the next visible character if it is in white space."""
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
    """The gold documents, which must have tokens, as one text in which places are looked up."""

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

    def spans(self, documents: Sequence[Document]) -> Located:
        """The documents' mentions. Raises `Error` unless the documents contain this text."""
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
        """Widen a range of places to the nearest sentence breaks."""
        starts = self.sentence_starts
        after = bisect_left(starts, max(end, start + 1))
        return (
            starts[bisect_right(starts, start) - 1],
            starts[after] if after < len(starts) else self.size,
        )

    def offsets(self, start: int, end: int) -> Offsets:
        """The offsets in `text` of the characters between two places."""
        first = self.scale.offset(start) if start < self.size else len(self.text)
        return first, self.scale.offset(end - 1) + 1 if start < end else first


def _in_gold_order(gold: Sequence[Document], predicted: Sequence[Document]) -> Sequence[Document]:
    """The predicted documents, matched by id or by text. Raises `Error` if the texts differ."""
    if predicted is gold:
        return predicted
    wanted, by_id = characters(gold), {document.id: document for document in predicted}
    same_ids = len(by_id) == len(predicted) and sorted(by_id) == sorted(d.id for d in gold)
    # Ids come first, since they also tell apart documents with the same text.
    paired = [by_id[document.id] for document in gold] if same_ids else predicted
    if characters(paired) == wanted:
        return paired
    if characters(predicted) == wanted:
        return predicted
    if characters(by_text := _by_text(gold, predicted)) == wanted:
        return by_text
    found = characters(predicted := paired)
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
