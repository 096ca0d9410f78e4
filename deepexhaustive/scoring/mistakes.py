"""Sort the mentions that do not match into four kinds of mistake."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator

from deepexhaustive.scoring.counts import Span

KINDS = ("missed", "spurious", "wrong type", "wrong boundary")

# An unmatched gold span is paired with an overlapping prediction that shares a key, best first.
_PAIRINGS: tuple[tuple[str, Callable[[Span], Hashable]], ...] = (
    ("wrong type", lambda span: span[:3]),
    ("wrong boundary", lambda span: (span.type, span.end)),
    ("wrong boundary", lambda span: (span.type, span.start)),
    ("wrong boundary", lambda span: span.type),
)


def classify(gold: set[Span], predicted: set[Span]) -> list[tuple[str, Span | None, Span | None]]:
    """(kind, gold, predicted), in the order of the text. Each unmatched span is there once."""
    missed, spurious = gold - predicted, predicted - gold
    found: list[tuple[str, Span | None, Span | None]] = []
    for kind, key in _PAIRINGS:
        groups: defaultdict[Hashable, tuple[list[Span], list[Span]]] = defaultdict(lambda: ([], []))
        for side, spans in enumerate((missed, spurious)):
            for span in sorted(spans, key=_position):
                groups[key(span)][side].append(span)
        for group in groups.values():
            for true, guessed in _overlapping(*group):
                found.append((kind, true, guessed))
                missed.remove(true)
                spurious.remove(guessed)
    found += [("missed", span, None) for span in missed]
    found += [("spurious", None, span) for span in spurious]
    return sorted(found, key=lambda row: [_position(span) for span in row[1:] if span])


def _position(span: Span) -> tuple[int, int, str, int]:
    return span.start, span.end, span.type, span.unit


def _overlapping(left: list[Span], right: list[Span]) -> Iterator[tuple[Span, Span]]:
    i = k = 0
    while i < len(left) and k < len(right):
        a, b = left[i], right[k]
        if a.end <= b.start:
            i += 1
        elif b.end <= a.start:
            k += 1
        else:
            yield a, b
            i, k = i + 1, k + 1
