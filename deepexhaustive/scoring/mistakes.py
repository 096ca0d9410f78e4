"""Sort the mentions that do not match into four kinds of mistake."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from deepexhaustive.documents import Mention
from deepexhaustive.scoring.counts import Span

KINDS = ("missed", "spurious", "wrong type", "wrong boundary")


@dataclass(frozen=True)
class Context:
    """The gold `text` that an error covers, with the words of its sentence on either side."""

    before: str
    text: str
    after: str

    def __str__(self) -> str:
        return f"{self.before}«{self.text}»{self.after}"


@dataclass(frozen=True)
class Mistake:
    """`kind` is "missed", "spurious", "wrong type" or "wrong boundary".

    `document` is the id of the gold mention's document, or else of the predicted one's. Each
    mention keeps the offsets that it has in its own document.
    """

    kind: str
    document: str
    gold: Mention | None
    predicted: Mention | None
    context: Context


class Unmatched(NamedTuple):
    """A mistake as spans."""

    kind: str
    gold: Span | None
    predicted: Span | None

    @property
    def spans(self) -> list[Span]:
        return [span for span in (self.gold, self.predicted) if span]


# An unmatched gold span is paired with an overlapping prediction that shares a key, best first.
_PAIRINGS: tuple[tuple[str, Callable[[Span], Hashable]], ...] = (
    ("wrong type", lambda span: span[:3]),
    ("wrong boundary", lambda span: (span.type, span.end)),
    ("wrong boundary", lambda span: (span.type, span.start)),
    ("wrong boundary", lambda span: span.type),
)


def classify(gold: set[Span], predicted: set[Span]) -> list[Unmatched]:
    """The mistakes, in the order of the text. Each unmatched span is there once."""
    missed, spurious = gold - predicted, predicted - gold
    found: list[Unmatched] = []
    for kind, key in _PAIRINGS:
        groups: defaultdict[Hashable, tuple[list[Span], list[Span]]] = defaultdict(lambda: ([], []))
        for side, spans in enumerate((missed, spurious)):
            for span in sorted(spans, key=_position):
                groups[key(span)][side].append(span)
        for group in groups.values():
            for true, guessed in _overlapping(*group):
                found.append(Unmatched(kind, true, guessed))
                missed.remove(true)
                spurious.remove(guessed)
    found += [Unmatched("missed", span, None) for span in missed]
    found += [Unmatched("spurious", None, span) for span in spurious]
    return sorted(found, key=lambda mistake: list(map(_position, mistake.spans)))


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
