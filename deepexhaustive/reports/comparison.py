"""Test whether two systems' F-scores on the same gold data differ by more than chance."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from statistics import mean, stdev
from typing import Any

from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.formats import corpus_files, read_annotated
from deepexhaustive.metrics import Counts, Span, count
from deepexhaustive.reports.alignment import (
    GoldText,
    PathOrDocuments,
    as_documents,
    characters,
    paths_in,
    short_names,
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
from deepexhaustive.reports.tables import LATEX_PREAMBLE, Table, columns, notebook_html
from deepexhaustive.runtime.display import listing, visible
from deepexhaustive.text.tokens import tokenise
from deepexhaustive.type_selection import Types, parse_types

SIGNIFICANT = (100 - CONFIDENCE) / 100

# One prediction, or a list with one prediction for each seed.
System = PathOrDocuments | Iterable[Iterable[Document]]


@dataclass(frozen=True)
class SystemScores:
    """A system's counts for each seed. The other attributes are means over the seeds."""

    by_seed: tuple[Counts, ...]
    gold: int
    predicted: float
    correct: float
    p: float
    r: float
    f: float

    @classmethod
    def of(cls, by_seed: Sequence[Counts]) -> "SystemScores":
        seeds: list[dict[str, Any]] = [counts.as_dict() for counts in by_seed]
        return cls(tuple(by_seed), **{key: mean(seed[key] for seed in seeds) for key in seeds[0]})

    @property
    def sd(self) -> dict[str, float] | None:
        """The standard deviations of "p", "r" and "f", if there are several seeds."""
        if len(self.by_seed) == 1:
            return None
        return {key: stdev(getattr(counts, key) for counts in self.by_seed) for key in "prf"}

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {"by_seed": [c.as_dict() for c in self.by_seed], "sd": self.sd}

    def cell(self, key: str) -> str:
        """P, R or F for a table, with its standard deviation if there is one."""
        score = f"{getattr(self, key):.2f}"
        return f"{score} ± {sd[key]:.2f}" if (sd := self.sd) else score


@dataclass(frozen=True)
class Contrast:
    """Two systems' scores, and the 95% interval and two-sided p-value of their difference in F.

    `interval` and `p` are None where there is too little data for a bootstrap.
    """

    a: SystemScores
    b: SystemScores
    interval: tuple[float, float] | None
    p: float | None

    @property
    def difference(self) -> float:
        """F of A minus F of B."""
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
    """The contrast over all mentions, and one for each type.

    `names` are what tables call the two systems, and `seed_names` lists each one's seeds.
    """

    by_type: dict[str, Contrast]
    resampling: Resampling
    signature: str
    names: Sequence[str] = field(compare=False)
    seed_names: Sequence[Sequence[str]] = field(compare=False)

    def as_dict(self) -> dict[str, Any]:
        """The comparison as JSON."""
        return super().as_dict() | {
            "by_type": {name: contrast.as_dict() for name, contrast in self.by_type.items()},
            "resampling": self.resampling.as_dict(),
            "signature": self.signature,
        }

    def as_latex(self) -> str:
        """Both tables as floats to paste into a paper."""
        systems, differences = self.tables()
        scores = "Precision, recall and F by exact span and type, micro-averaged."
        test = "F of A minus F of B, with the interval and two-sided p of a paired bootstrap over "
        test += self.resampling.unit
        if self.a.sd or self.b.sd:
            scores += " Mean ± standard deviation over seeds."
            test += " and seeds"
        floats = systems.latex(scores), differences.latex(f"{test}.")
        comments = "\n".join(f"% {visible(note)}" for note in self.notes())
        return "\n\n".join([LATEX_PREAMBLE, *floats, comments]) + "\n"

    def tables(self) -> list[Table]:
        """The two systems' scores, and their differences by type."""
        systems = [
            (f"{letter}: {name}" if name else letter, len(s.by_seed), *map(s.cell, "prf"))
            for letter, name, s in zip("AB", self.names, (self.a, self.b), strict=True)
        ]
        differences = Table(
            columns(
                "Type", "Gold", "F of A", "F of B", "Difference", f"{CONFIDENCE}% interval", "p"
            ),
            [_row(*item) for item in self.by_type.items()],
            [_row("all", self)],
        )
        return [Table(columns("System", "Seeds", *"PRF"), systems), differences]

    def notes(self) -> list[str]:
        """The lines under the tables."""
        notes = []
        if self.p is not None:
            verdict = "The difference in F could be chance"
            if self.p < SIGNIFICANT:
                verdict = f"{'A' if self.difference > 0 else 'B'} has the higher F, beyond chance"
            notes.append(f"{verdict} (p = {self.p:.3f}).")
        single = []
        for letter, seeds in zip("AB", self.seed_names, strict=True):
            if len(seeds) > 1:
                notes.append(f"The {len(seeds)} seeds of {letter} are {listing(seeds, 10)}.")
            else:
                single.append(letter)
        if single and self.p is not None:
            notes.append(
                f"With one seed of {' and of '.join(single)}, the test ignores how seeds vary."
            )
        return [*notes, str(self.resampling), f"Signature: {self.signature}"]

    def __str__(self) -> str:
        return "\n".join([*map(str, self.tables()), *self.notes()])

    def _repr_html_(self) -> str:
        return notebook_html(self.tables(), self.notes())


def _row(name: str, c: Contrast) -> tuple[object, ...]:
    interval = "{:+.2f} to {:+.2f}".format(*c.interval) if c.interval else "too few"
    p = "" if c.p is None else f"{c.p:.3f}"
    return name, c.a.gold, c.a.cell("f"), c.b.cell("f"), f"{c.difference:+.2f}", interval, p


def compare(
    gold: PathOrDocuments, a: System, b: System, *, types: Types | None = None
) -> Comparison:
    """F of system A minus F of system B, with its interval and p from a paired bootstrap.

    Each side is a path, a pattern, a list of paths or a list of documents. A system's files that
    each cover the whole gold text are its seeds, and so are several lists of documents in a list.
    F is then the mean over seeds, and the bootstrap samples seeds as well as documents.

    Matching and `types` are as in `score`.
    """
    return compare_systems(as_documents(gold, "gold"), a, b, types, skip_bad=None)


def compare_systems(
    gold: list[Document], a: System, b: System, types: Types | None, **reading: Any
) -> Comparison:
    """`compare`, for gold documents that are already checked, with options for reading A and B."""
    selection, size = parse_types(types), len(characters(gold))
    seeds_of_a, seeds_of_b = _seeds(a, "a", size, reading), _seeds(b, "b", size, reading)
    labels = [
        f"system {letter}, {name}" if len(seeds) > 1 else f"system {letter}"
        for letter, seeds in (("A", seeds_of_a), ("B", seeds_of_b))
        for name, _ in seeds
    ]
    gold, *predictions = with_common_type_names(
        selection, gold, *(documents for _, documents in (*seeds_of_a, *seeds_of_b))
    )
    text = GoldText([tokenise(document) for document in gold])
    sides = [set(text.spans(text.documents))]  # the gold, then A's seeds, then B's
    for label, documents in zip(labels, predictions, strict=True):
        try:
            sides.append(set(text.spans(documents)))
        except Error as error:
            raise Error(f"{label}: {error}{_hint(gold, documents)}") from error
        warn_if_no_type_is_shared(types_in(gold), types_in(documents), label)

    of_type: defaultdict[str, list[set[Span]]] = defaultdict(lambda: [set() for _ in sides])
    for side, spans in enumerate(sides):
        for span in spans:
            of_type[span.type][side].add(span)
    unit, unit_of = text.bootstrap_units(sides[0])
    return Comparison(
        **vars(_contrast(sides, len(seeds_of_a), unit_of)),
        by_type={t: _contrast(of_type[t], len(seeds_of_a), unit_of) for t in sorted(of_type)},
        resampling=Resampling(unit, len({unit_of(span) for side in sides for span in side})),
        signature=str(Signature(data=gold_digest(gold, sides[0]), match="exact", types=selection)),
        names=short_names(a, b),
        seed_names=[[name for name, _ in seeds] for seeds in (seeds_of_a, seeds_of_b)],
    )


def _seeds(
    system: System, argument: str, size: int, reading: dict[str, Any]
) -> list[tuple[str, list[Document]]]:
    """Each seed's name and documents. Files make up one seed until they have `size` characters."""
    given: Any = list(system) if isinstance(system, Iterator) else system
    if not paths_in(given):
        several = isinstance(given, list | tuple) and any(
            isinstance(item, list | tuple | Iterator) for item in given
        )
        seeds = enumerate(given if several else [given], 1)
        return [(f"list {number}", as_documents(seed, argument)) for number, seed in seeds]

    groups: list[tuple[list[str], list[Document]]] = []
    missing, seen = 0, set()
    for path in given if isinstance(given, list | tuple) else [given]:
        for file in corpus_files(path, reading.get("format")):
            if file.resolve() in seen:
                raise Error(f"{visible(str(file))}: is given twice")
            seen.add(file.resolve())
            documents = read_annotated(file, **reading)
            length = len(characters(documents))
            if not groups or (length and missing <= 0) or length == size:
                groups.append(([], []))
                missing = size
            groups[-1][0].append(visible(str(file)))
            groups[-1][1].extend(documents)
            missing -= length
    return [(f[0] if len(f) == 1 else f"{f[0]} to {f[-1]}", documents) for f, documents in groups]


def _hint(gold: list[Document], predicted: list[Document]) -> str:
    """Advice for when the shell has expanded a pattern, so that seeds were read as gold data."""
    whole, part = len(characters(gold)), len(characters(predicted))
    if 0 < part < whole and whole % part == 0:
        return "; if you gave a pattern for several seeds, put it in quotes"
    return ""


def _contrast(
    sides: Sequence[Set[Span]], seeds_of_a: int, unit_of: Callable[[Span], int]
) -> Contrast:
    """`sides` are the gold spans, those of each seed of A, and those of each seed of B."""
    gold, *predictions = sides
    counts = [count(gold, predicted) for predicted in predictions]
    a, b = SystemScores.of(counts[:seeds_of_a]), SystemScores.of(counts[seeds_of_a:])
    tallies = occupied_tallies(gold, predictions, unit_of)
    if tallies.shape[1] < FEWEST_PARTS:
        return Contrast(a, b, None, None)
    test = paired_test(tallies[:seeds_of_a], tallies[seeds_of_a:])
    return Contrast(a, b, (test.low, test.high), test.p_value)
