"""Test whether two systems' F-scores on the same gold data differ by more than chance."""

from collections import defaultdict
from collections.abc import Callable, Set
from dataclasses import dataclass
from typing import Any

from deepexhaustive.errors import Error
from deepexhaustive.metrics import Counts, Span, count
from deepexhaustive.reports.alignment import (
    GoldText,
    PathOrDocuments,
    as_documents,
    types_in,
    warn_if_no_type_is_shared,
    with_common_type_names,
)
from deepexhaustive.reports.bootstrap import (
    CONFIDENCE,
    FEWEST_PARTS,
    Resampling,
    occupied_tallies,
    paired_test,
)
from deepexhaustive.reports.provenance import Signature
from deepexhaustive.reports.scorer import gold_digest
from deepexhaustive.reports.tables import Table, columns, notebook_html
from deepexhaustive.text.tokens import tokenise
from deepexhaustive.type_selection import Types, parse_types

SIGNIFICANT = (100 - CONFIDENCE) / 100


@dataclass(frozen=True)
class Contrast:
    """Two systems' counts, and the 95% interval and two-sided p-value of their difference in F.

    `interval` and `p` are None where there is too little data for a bootstrap.
    """

    a: Counts
    b: Counts
    interval: tuple[float, float] | None
    p: float | None

    @property
    def difference(self) -> float:
        """F of A less F of B."""
        return self.a.f - self.b.f

    def as_dict(self) -> dict[str, Any]:
        return {
            "difference": self.difference,
            "interval": self.interval and list(self.interval),
            "p": self.p,
            "a": self.a.as_dict(),
            "b": self.b.as_dict(),
        }


@dataclass(frozen=True)
class Comparison(Contrast):
    """The contrast over all mentions, with one for each type."""

    by_type: dict[str, Contrast]
    resampling: Resampling
    signature: str

    def as_dict(self) -> dict[str, Any]:
        """The comparison as JSON."""
        return super().as_dict() | {
            "by_type": {name: contrast.as_dict() for name, contrast in self.by_type.items()},
            "resampling": self.resampling.as_dict(),
            "signature": self.signature,
        }

    def __str__(self) -> str:
        return "\n".join([str(comparison_table(self)), *comparison_notes(self)])

    def _repr_html_(self) -> str:
        return notebook_html([comparison_table(self)], comparison_notes(self))


def compare(
    gold: PathOrDocuments, a: PathOrDocuments, b: PathOrDocuments, *, types: Types | None = None
) -> Comparison:
    """F of system A less F of system B, with its interval and p from a paired bootstrap.

    Each side is a file's path or a list of documents. Matching and `types` are as in `score`.
    """
    selection = parse_types(types)
    gold, a, b = with_common_type_names(
        selection, as_documents(gold, "gold"), as_documents(a, "a"), as_documents(b, "b")
    )
    text = GoldText([tokenise(document) for document in gold])
    sides = [set(text.spans(text.documents))]
    for name, documents in (("system A", a), ("system B", b)):
        try:
            sides.append(set(text.spans(documents)))
        except Error as error:
            raise Error(f"{name}: {error}") from error
        warn_if_no_type_is_shared(types_in(gold), types_in(documents), name)

    of_type: defaultdict[str, list[set[Span]]] = defaultdict(lambda: [set(), set(), set()])
    for side, spans in enumerate(sides):
        for span in spans:
            of_type[span.type][side].add(span)
    unit, parts = text.bootstrap_units(sides[0])
    return Comparison(
        **vars(_contrast(parts, *sides)),
        by_type={name: _contrast(parts, *of_type[name]) for name in sorted(of_type)},
        resampling=Resampling(unit, occupied_tallies(sides[0], sides[1:], parts).shape[1]),
        signature=str(Signature(data=gold_digest(gold, sides[0]), match="exact", types=selection)),
    )


def _contrast(
    parts: Callable[[Span], int], gold: Set[Span], a: Set[Span], b: Set[Span]
) -> Contrast:
    tallies = occupied_tallies(gold, [a, b], parts)[:, None]
    if tallies.shape[2] < FEWEST_PARTS:
        return Contrast(count(gold, a), count(gold, b), None, None)
    test = paired_test(*tallies)
    return Contrast(count(gold, a), count(gold, b), (test.low, test.high), test.p_value)


def comparison_table(comparison: Comparison) -> Table:
    def row(name: str, c: Contrast) -> tuple[object, ...]:
        interval = "{:+.2f} to {:+.2f}".format(*c.interval) if c.interval else "too few"
        p = "" if c.p is None else f"{c.p:.3f}"
        return name, c.a.gold, c.a.f, c.b.f, f"{c.difference:+.2f}", interval, p

    return Table(
        columns("Type", "Gold", "F of A", "F of B", "A - B", f"{CONFIDENCE}% interval", "p"),
        [row(*item) for item in comparison.by_type.items()],
        [row("all", comparison)],
    )


def comparison_notes(comparison: Comparison) -> list[str]:
    """The lines that stand under the table."""
    notes = [str(comparison.resampling), f"Signature: {comparison.signature}"]
    if comparison.p is None:
        return notes
    if comparison.p < SIGNIFICANT:
        verdict = f"{'A' if comparison.difference > 0 else 'B'} has the higher F, beyond chance"
    else:
        verdict = "The difference in F could be chance"
    return [f"{verdict} (p = {comparison.p:.3f}).", *notes]
