"""Score predicted documents against gold ones."""

import hashlib
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from deepexhaustive.documents import Document, Mention, Offsets, with_valid_offsets
from deepexhaustive.scoring.alignment import Scale, characters, in_gold_order
from deepexhaustive.scoring.counts import Counts, Span, count, count_by
from deepexhaustive.scoring.levels import count_levels
from deepexhaustive.scoring.mistakes import classify
from deepexhaustive.scoring.report import Mistake, Report
from deepexhaustive.text.tokens import tokenise

# The fragments of each discontinuous mention, numbered from 1. The number is its span's unit, so
# that it matches only a mention with the same gaps.
_Shapes = dict[tuple[Offsets, ...], int]


def score(gold: Iterable[Document], predicted: Iterable[Document]) -> Report:
    """Compare mentions by span and type. Their order and their repeats change nothing.

    The two sides must hold the same text, apart from white space and document breaks; otherwise
    `Error` names the first difference. Every gold mention counts, discontinuous ones too.
    """
    gold = [tokenise(with_valid_offsets(document)) for document in gold]
    shapes: _Shapes = {}
    true = _spans(gold, shapes)
    guessed = _spans(in_gold_order(gold, list(map(with_valid_offsets, predicted))), shapes)
    lengths = _lengths(gold, {*true, *guessed}, shapes)
    by_length = count_by(lambda span: str(lengths[span]), true, guessed)
    errors = []
    for kind, wanted, given in classify(set(true), set(guessed)):
        gold_id, gold_mention = true[wanted] if wanted else (None, None)
        given_id, given_mention = guessed[given] if given else ("", None)
        errors.append(Mistake(kind, gold_id or given_id, gold_mention, given_mention))
    return Report(
        overall=count(true, guessed),
        by_type=count_by(lambda span: span.type, true, guessed),
        by_level=count_levels(true, guessed, lengths.__getitem__),
        by_length={length: by_length[str(length)] for length in sorted(map(int, by_length))},
        by_boundary={"left": _one_side(true, guessed, 1), "right": _one_side(true, guessed, 2)},
        errors=tuple(errors),
        data=_digest(gold, true),
    )


def _spans(documents: Sequence[Document], shapes: _Shapes) -> dict[Span, tuple[str, Mention]]:
    found, origin = {}, 0
    for document in documents:
        scale = Scale(document.text, origin)
        for mention in document.mentions:
            pieces = mention.fragments or ((mention.start, mention.end),)
            places = tuple(map(scale.span, pieces))
            has_gap = any(a[1] < b[0] for a, b in pairwise(places))
            unit = shapes.setdefault(places, len(shapes) + 1) if has_gap else 0
            text = " ".join(document.text[start:end] for start, end in pieces)
            span = Span(unit, places[0][0], places[-1][1], mention.type)
            found[span] = document.id, mention if mention.text else replace(mention, text=text)
        origin = scale.places[-1]
    return found


def _lengths(gold: Sequence[Document], spans: set[Span], shapes: _Shapes) -> dict[Span, int]:
    """How many gold tokens each span touches."""
    starts, ends, origin = [], [], 0
    for document in gold:
        scale = Scale(document.text, origin)
        starts += [scale.place(start) for s in document.sentences for start, _ in s.tokens]
        ends += [scale.place(end) for s in document.sentences for _, end in s.tokens]
        origin = scale.places[-1]
    fragments = {unit: places for places, unit in shapes.items()}
    return {
        span: sum(
            bisect_left(starts, end) - bisect_right(ends, start)
            for start, end in fragments.get(span.unit, [(span.start, span.end)])
        )
        for span in spans
    }


def _one_side(gold: Iterable[Span], predicted: Iterable[Span], field: int) -> Counts:
    true, guessed = (Counter((s[field], s.type) for s in spans) for spans in (gold, predicted))
    return Counts(true.total(), guessed.total(), (true & guessed).total())


def _digest(gold: Sequence[Document], spans: Iterable[Span]) -> str:
    content = characters(gold) + repr(sorted(span[1:] for span in spans))
    return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:8]
