"""Count the spans that match exactly, and work out micro-averaged P, R and F."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple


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
