"""The text around errors: a few words for a list of them, and whole sentences for the page."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from deepexhaustive.documents import Mention, Offsets
from deepexhaustive.metrics import Span
from deepexhaustive.reports.alignment import GoldText
from deepexhaustive.reports.error_analysis import Context, Mistake, Unmatched

CONTEXT_CHARACTERS = 60


@dataclass(frozen=True)
class Passage:
    """A sentence with errors, or several sentences if an error runs across them.

    `gold` and `predicted` hold all its mentions, by their offsets in `text`. Each leads to the
    index of its error in `errors`, or to None if it is correct.
    """

    document: str
    text: str
    errors: tuple[Mistake, ...]
    gold: dict[Mention, int | None]
    predicted: dict[Mention, int | None]


def context(text: GoldText, error: Unmatched) -> Context:
    """What an error's mentions cover, and the nearest words of the same sentence."""
    extent = _extent(error)
    start, end = text.offsets(*extent)
    first, last = text.offsets(*text.whole_sentences(*extent))
    before = text.text[max(first, start - CONTEXT_CHARACTERS) : start]
    after = text.text[end : min(last, end + CONTEXT_CHARACTERS)]
    if start - first > CONTEXT_CHARACTERS:
        before = "…" + before[max(before.find(" "), 0) :]
    if last - end > CONTEXT_CHARACTERS:
        after = after[: after.rfind(" ") + 1 or None] + "…"
    return Context(before, text.text[start:end], after)


def passages(
    text: GoldText,
    errors: Mapping[Unmatched, Mistake],
    gold: Mapping[Span, tuple[str, Mention]],
    predicted: Mapping[Span, tuple[str, Mention]],
) -> Iterator[Passage]:
    """The passages that hold the errors, in the order of the text."""
    gold_spans, predicted_spans = (
        sorted(side, key=lambda span: span.start) for side in (gold, predicted)
    )
    for (start, end), held in _grouped(text, errors):
        first, last = text.offsets(start, end)
        numbers = {span: k for k, error in enumerate(held) for span in error.spans}
        shown = [
            {
                _moved(side[span][1], text, span, first, last): numbers.get(span)
                for span in _starting_in(spans, start, end)
            }
            for side, spans in ((gold, gold_spans), (predicted, predicted_spans))
        ]
        mistakes = tuple(errors[error] for error in held)
        yield Passage(text.document_at(start).id, text.text[first:last], mistakes, *shown)


def _extent(error: Unmatched) -> Offsets:
    return min(span.start for span in error.spans), max(span.end for span in error.spans)


def _grouped(text: GoldText, errors: Iterable[Unmatched]) -> list[tuple[Offsets, list[Unmatched]]]:
    """The places of each passage, with its errors."""
    groups: list[tuple[Offsets, list[Unmatched]]] = []
    for error in sorted(errors, key=_extent):
        start, end = text.whole_sentences(*_extent(error))
        held: list[Unmatched] = []
        if groups and start < groups[-1][0][1]:
            (start, end_so_far), held = groups.pop()
            end = max(end, end_so_far)
        held.append(error)
        groups.append(((start, end), held))
    return groups


def _starting_in(spans: Sequence[Span], start: int, end: int) -> Sequence[Span]:
    first, after = (bisect_left(spans, place, key=lambda s: s.start) for place in (start, end))
    return spans[first:after]


def _moved(mention: Mention, text: GoldText, span: Span, first: int, last: int) -> Mention:
    """The mention with offsets into `text.text[first:last]`, and cut off where that ends."""
    offsets = (text.offsets(*piece) for piece in text.pieces(span))
    pieces = tuple((min(a, last) - first, min(b, last) - first) for a, b in offsets)
    fragments = pieces if len(pieces) > 1 else ()
    return replace(mention, start=pieces[0][0], end=pieces[-1][1], fragments=fragments)
