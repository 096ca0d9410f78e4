"""The runs behind the diagnostic: our model under the audit's reading of the paper."""

from collections.abc import Iterable
from dataclasses import dataclass

from reproduce.analysis.measures import Measure
from reproduce.analysis.protocols import Protocol
from reproduce.analysis.reading import CHOSEN, FOLDER, Reading
from reproduce.published import Figures
from reproduce.runs.results import Recorded, Results


@dataclass(frozen=True)
class Diagnostic:
    """`results` were trained as `reading` says. Without one, they are the table's own runs."""

    results: Results
    reading: Reading | None

    @classmethod
    def recorded(cls, experiments: Iterable[str], seeds: int | None = None) -> "Diagnostic":
        """The committed runs of the chosen reading: all of them, or those up to `seeds`."""
        committed = Recorded("paper", seeds=seeds)
        records = {("paper", name): committed.runs(name, FOLDER) for name in experiments}
        return cls(Results("paper", records, changes=CHOSEN.changes), CHOSEN)

    @property
    def protocol(self) -> Protocol:
        return (self.reading or CHOSEN).protocol

    @property
    def training(self) -> str:
        return self.reading.training if self.reading else "the usual epochs"

    @property
    def description(self) -> str:
        runs = f"training stopped after {self.training}" if self.reading else "the same runs"
        return f'{runs}, scored by "{self.protocol.name}"'

    def mean(self, row: Measure) -> Figures | None:
        return row.mean(self.results, self.protocol) if row.runs(self.results) else None
