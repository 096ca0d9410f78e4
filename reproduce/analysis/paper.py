"""The paper's tables taken together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from reproduce.analysis.measures import Measure
from reproduce.analysis.table import Table
from reproduce.published import Figures


@dataclass(frozen=True)
class Paper:
    tables: Sequence[Table]

    @cached_property
    def experiments(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for table in self.tables for name in table.experiments))

    @cached_property
    def published(self) -> dict[Measure, Figures]:
        """Each distinct published row that we reproduce."""
        return {row: figures for table in self.tables for row, figures in table.published.items()}

    @cached_property
    def names(self) -> dict[Measure, str]:
        """The names of those rows. A row that is printed twice is named by its first place."""
        names: dict[Measure, str] = {}
        for table in self.tables:
            for line in table.lines:
                if line.measure and line.published:
                    names.setdefault(line.measure, f"Table {table.number}, {line.name}")
        return names
