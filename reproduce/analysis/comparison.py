"""A table once it is filled in: the published figures beside ours."""

from dataclasses import dataclass, field

from reproduce.analysis.claims import Finding
from reproduce.published import Figures


@dataclass(frozen=True)
class Row:
    """`reproduced` is a mean over seeds, and `interval` is that of its F."""

    name: str
    published: Figures | None
    reproduced: Figures | None = None
    signature: str | None = None
    seeds: int = 0
    sd: Figures | None = None
    interval: tuple[float, float] | None = None
    diagnostic: Figures | None = None
    decimals: int = 1

    @property
    def difference(self) -> Figures | None:
        if not (self.published and self.reproduced):
            return None
        return {name: ours - self.published[name] for name, ours in self.reproduced.items()}


@dataclass(frozen=True)
class Comparison:
    """`subject` heads the rows' names."""

    number: int
    title: str
    subject: str
    rows: list[Row]
    notes: list[str]
    signature: str
    findings: list[Finding] = field(default_factory=list)
    diagnostic_protocol: str | None = None
