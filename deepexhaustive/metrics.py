"""Micro-averaged precision, recall and F over exact matches: overall, and by level of nesting."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from deepexhaustive.text.examples import Example


class Span(NamedTuple):
    """A typed span of the sentence or document numbered `unit`. The end is exclusive."""

    unit: int
    start: int
    end: int
    type: str


@dataclass(frozen=True)
class Counts:
    """How many mentions were gold, predicted and both. `p`, `r` and `f` are percentages."""

    gold: int = 0
    predicted: int = 0
    correct: int = 0

    @property
    def p(self) -> float:
        return 100 * self.correct / self.predicted if self.predicted else 0.0

    @property
    def r(self) -> float:
        return 100 * self.correct / self.gold if self.gold else 0.0

    @property
    def f(self) -> float:
        return 200 * self.correct / (self.gold + self.predicted) if self.correct else 0.0

    def as_dict(self) -> dict[str, float]:
        return {**vars(self), "p": self.p, "r": self.r, "f": self.f}


@dataclass(frozen=True)
class Epoch:
    """An epoch's mean training loss for a sentence, its dev scores, and the time it took."""

    loss: float
    p: float
    r: float
    f: float
    seconds: float


def gold_spans(examples: Sequence[Example]) -> list[Span]:
    """Every mention, with its sentence's number as the unit."""
    return [Span(i, *span) for i, example in enumerate(examples) for span in example.spans]


def count(gold: Iterable[Span], predicted: Iterable[Span]) -> Counts:
    """Compare two collections of spans. Order and repeats change nothing."""
    gold, predicted = set(gold), set(predicted)
    return Counts(len(gold), len(predicted), len(gold & predicted))


def count_by(
    key: Callable[[Span], str], gold: Iterable[Span], predicted: Iterable[Span]
) -> dict[str, Counts]:
    """`count` for each value of `key`, such as the type, in sorted order."""
    groups: defaultdict[str, tuple[list[Span], list[Span]]] = defaultdict(lambda: ([], []))
    for side, spans in enumerate((gold, predicted)):
        for span in spans:
            groups[key(span)][side].append(span)
    return {name: count(*groups[name]) for name in sorted(groups)}


LEVELS = ("single-token", "multi-token", "top-level", "nested")


def inner(spans: Iterable[Span]) -> set[Span]:
    """The spans that lie inside a longer one."""
    found = set()
    furthest = None
    for span in sorted(spans, key=lambda s: (s.unit, s.start, -s.end)):
        if furthest is None or (span.unit, span.end) > (furthest.unit, furthest.end):
            furthest = span
        elif span[:3] != furthest[:3]:
            found.add(span)
    return found


def outer(spans: Iterable[Span]) -> set[Span]:
    """The spans that contain a shorter one."""

    def inside_out(span: Span) -> Span:
        return span._replace(start=-span.start, end=-span.end)

    return {inside_out(span) for span in inner(map(inside_out, spans))}


def depth(spans: Iterable[Span]) -> int:
    """The number of layers in the deepest nest."""
    # With the spans sorted by start, each span of a nest ends no later than the one before. So this
    # is the search for a longest non-decreasing subsequence, of the negated ends: chain[k] is the
    # smallest value that such a subsequence of k + 1 spans can end with.
    chain: list[int] = []
    deepest, unit = 0, None
    for span_unit, _, negated_end in sorted({(s.unit, s.start, -s.end) for s in spans}):
        if span_unit != unit:
            chain, unit = [], span_unit
        layer = bisect_right(chain, negated_end)
        chain[layer : layer + 1] = [negated_end]
        deepest = max(deepest, len(chain))
    return deepest


def by_level(
    spans: Iterable[Span], tokens: Callable[[Span], int] = lambda s: s.end - s.start
) -> dict[str, set[Span]]:
    """The spans of each level. `tokens` gives a span's length in tokens.

    A nested span contains another or lies in one, so an outermost one is also top-level.
    """
    spans = set(spans)
    single = {span for span in spans if tokens(span) <= 1}
    inside = inner(spans)
    members = (single, spans - single, spans - inside, inside | outer(spans))
    return dict(zip(LEVELS, members, strict=True))


def compared_by_level(
    gold: Iterable[Span],
    predicted: Iterable[Span],
    tokens: Callable[[Span], int] = lambda s: s.end - s.start,
) -> dict[str, tuple[set[Span], set[Span]]]:
    """The gold and the predicted spans that each level's score compares.

    A correct prediction has the level of its gold mention. A wrong one has the level that it
    has among the predictions.
    """
    gold, predicted = set(gold), set(predicted)
    true, guessed = by_level(gold, tokens), by_level(predicted, tokens)
    return {k: (true[k], (true[k] & predicted) | (guessed[k] - gold)) for k in LEVELS}


def count_levels(
    gold: Iterable[Span],
    predicted: Iterable[Span],
    tokens: Callable[[Span], int] = lambda s: s.end - s.start,
) -> dict[str, Counts]:
    """Counts for each level."""
    compared = compared_by_level(gold, predicted, tokens)
    return {level: count(*sides) for level, sides in compared.items()}
