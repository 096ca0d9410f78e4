"""A table once it is filled in: the published figures beside ours."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from reproduce.analysis.claims import TestedClaim
from reproduce.published import Figures


@dataclass(frozen=True)
class Range:
    """The lowest and the highest F among some seeds."""

    low: float
    high: float
    seeds: int

    @classmethod
    def of(cls, seeds: Sequence[Figures]) -> "Range | None":
        """None for fewer than two seeds."""
        scores = [figures["f"] for figures in seeds]
        return cls(min(scores), max(scores), len(scores)) if len(scores) > 1 else None

    def excess(self, f: float) -> float:
        """How far an F lies above the range or, if negative, below it, as both are printed."""
        f, low, high = (round(value, 1) for value in (f, self.low, self.high))
        return round(f - min(max(f, low), high), 1)


@dataclass(frozen=True)
class FilledRow:
    """`reproduced` is a mean over seeds; `interval` and `range` are those of its F.

    A freshly trained row also has the `recorded_range` of the committed seeds.
    """

    name: str
    published: Figures | None
    reproduced: Figures | None = None
    signature: str | None = None
    seeds: int = 0
    sd: Figures | None = None
    interval: tuple[float, float] | None = None
    range: Range | None = None
    recorded_range: Range | None = None
    diagnostic: Figures | None = None
    decimals: int = 1

    @property
    def difference(self) -> Figures | None:
        return self.less_published(self.reproduced)

    @property
    def beyond_recorded_range(self) -> float | None:
        """0 within the range, and None if there is none to compare with."""
        if not (self.recorded_range and self.reproduced):
            return None
        return self.recorded_range.excess(self.reproduced["f"])

    def less_published(self, ours: Figures | None) -> Figures | None:
        if not (self.published and ours):
            return None
        return {name: ours[name] - self.published[name] for name in ours if name in self.published}


@dataclass(frozen=True)
class DiagnosticSource:
    """Where a table's diagnostic figures come from."""

    protocol: str
    description: str
    signature: str
    seeds: int


@dataclass(frozen=True)
class FilledTable:
    """`subject` heads the rows' names."""

    number: int
    title: str
    subject: str
    rows: list[FilledRow]
    notes: list[str]
    signature: str
    findings: list[TestedClaim] = field(default_factory=list)
    diagnostic: DiagnosticSource | None = None

    @property
    def heading(self) -> str:
        return f"Table {self.number}: {self.title}"

    @property
    def seeds(self) -> dict[str, int]:
        """The number of seeds of each row that has scores of ours."""
        return {row.name: row.seeds for row in self.rows if row.seeds}

    @property
    def recorded_seeds(self) -> dict[str, int]:
        return {row.name: row.recorded_range.seeds for row in self.rows if row.recorded_range}

    @property
    def signatures(self) -> list[str]:
        """The table's, then those of the rows that another recipe adds, then the diagnostic's."""
        added = [row.signature for row in self.rows if row.signature and not row.published]
        diagnostic = [self.diagnostic.signature] if self.diagnostic else []
        return list(dict.fromkeys([self.signature, *added, *diagnostic]))
