"""The classes of the softmax: no entity, each type, and each set of types seen on one span."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from deepexhaustive.text.examples import Example

NO_ENTITY = 0
MOST_COMBINATIONS = 200  # a span with a rarer combination teaches only its first type


@dataclass(frozen=True)
class Labels:
    """Label 0 is "no entity". The types follow, and then their combinations, each one sorted."""

    types: tuple[str, ...] = ()
    combinations: tuple[tuple[str, ...], ...] = ()

    def __post_init__(self) -> None:
        if not all(each and set(each) <= set(self.types) for each in self.combinations):
            raise ValueError("a label is not made of the model's types")

    def __len__(self) -> int:
        return len(self.sets)

    @cached_property
    def sets(self) -> tuple[tuple[str, ...], ...]:
        """The types of each label."""
        return ((), *((type_,) for type_ in self.types), *self.combinations)

    @cached_property
    def _numbers(self) -> dict[tuple[str, ...], int]:
        return {types: number for number, types in enumerate(self.sets)}

    def number(self, types: tuple[str, ...]) -> int:
        """The label of a span with these sorted types."""
        return self._numbers.get(types) or self._numbers[types[:1]]

    def extended(self, examples: Iterable[Example], combine: bool) -> Self:
        """These labels, and those that are new in the examples."""
        seen = Counter(types for example in examples for types in types_by_span(example).values())
        new = sorted({type_ for types in seen for type_ in types}.difference(self.types))
        combined = [t for t, _ in seen.most_common() if len(t) > 1 and t not in self.combinations]
        kept = sorted(combined[:MOST_COMBINATIONS]) if combine else []
        return type(self)((*self.types, *new), (*self.combinations, *kept))

    def renamed(self, names: Mapping[str, str]) -> tuple[Self, list[int]]:
        """The labels left by keeping and renaming types, and the old number of each."""
        old: dict[tuple[str, ...], int] = {}
        for number, types in enumerate(self.sets):
            old.setdefault(tuple(sorted({names[t] for t in types if t in names})), number)
        left = type(self)(
            tuple(types[0] for types in old if len(types) == 1),
            tuple(types for types in old if len(types) > 1),
        )
        return left, [old[types] for types in left.sets]

    def unannotated(self, types: Set[str]) -> np.ndarray:
        """(C,) booleans: the labels whose types are all among the unannotated `types`."""
        return np.array([bool(each) and types >= set(each) for each in self.sets])

    def best(self, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The (R,) most probable label besides "no entity", and its (R,) confidence.

        The confidence is that of the most probable type, summed over the labels that contain it.
        """
        if not self.combinations:
            return probabilities[:, 1:].argmax(axis=1) + 1, probabilities[:, 1:].max(axis=1)
        contains = np.array([[type_ in each for each in self.sets] for type_ in self.types])
        of_types = probabilities @ contains.T
        with_best_type = probabilities * contains[of_types.argmax(axis=1)]
        return with_best_type.argmax(axis=1), np.minimum(of_types.max(axis=1), 1)


def types_by_span(example: Example) -> dict[tuple[int, int], tuple[str, ...]]:
    found: defaultdict[tuple[int, int], tuple[str, ...]] = defaultdict(tuple)
    for start, end, type_ in example.spans:
        found[start, end] += (type_,)
    return found
