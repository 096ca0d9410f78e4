"""What a set of sentences holds, in the terms of the paper's Table 1."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from deepexhaustive.scoring.counts import Span
from deepexhaustive.scoring.levels import by_level, depth
from deepexhaustive.text.examples import Example


def gold_spans(examples: Sequence[Example]) -> list[Span]:
    """Every mention, with its sentence's number as the unit."""
    return [Span(i, *span) for i, example in enumerate(examples) for span in example.spans]


def describe(examples: Sequence[Example]) -> dict[str, Any]:
    """Counts, as JSON. `lengths[k]` is the number of mentions of k + 1 tokens."""
    spans = gold_spans(examples)
    lengths = Counter(span.end - span.start for span in spans)
    return {
        "documents": len({example.document for example in examples}),
        "sentences": len(examples),
        "tokens": sum(len(example.words) for example in examples),
        "mentions": len(spans),
        "types": dict(sorted(Counter(span.type for span in spans).items())),
        "levels": {level: len(members) for level, members in by_level(spans).items()},
        "depth": depth(spans),
        "lengths": [lengths[size] for size in range(1, max(lengths, default=0) + 1)],
    }


def describe_splits(splits: Mapping[str, Sequence[Example]]) -> dict[str, dict[str, Any]]:
    """`describe` each split. A document that a split cuts is counted where it starts."""
    described = {}
    seen: set[int] = set()
    for name, examples in splits.items():
        documents = {example.document for example in examples}
        described[name] = describe(examples) | {"documents": len(documents - seen)}
        seen |= documents
    return described
