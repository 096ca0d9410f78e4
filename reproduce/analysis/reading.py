"""A reading of the paper: how long its model may have been trained, and how it was scored.

The paper states neither. The audit ranks some candidates on the dev tables, from committed counts,
and the nearest one gives every table its diagnostic.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from deepexhaustive.scoring.counts import Counts
from deepexhaustive.training.record import Record
from reproduce.analysis.measures import Measure, averaged
from reproduce.analysis.protocols import GOLD_REGIONS, PROTOCOLS, Protocol
from reproduce.analysis.ranking import Fit, fit
from reproduce.published import Figures
from reproduce.runs import catalogue

FOLDER = "audit"  # among the committed records
EPOCH_CAPS = (1, 2, 3, 4)
# No word is this frequent, so only the most frequent token keeps a vector that is trained.
FREEZING = {"min_word_count": 1_000_000}


@dataclass(frozen=True)
class Reading:
    """Training capped at `epochs`, with word vectors `frozen` or not, scored by `protocol`."""

    epochs: int
    frozen: bool
    protocol: Protocol

    @property
    def changes(self) -> dict[str, object]:
        """The settings in which it differs from the paper's recipe."""
        return {"epochs": self.epochs, **(FREEZING if self.frozen else {})}

    @property
    def training(self) -> str:
        """Such as "2 epochs" or "1 epoch with frozen word vectors"."""
        epochs = "1 epoch" if self.epochs == 1 else f"{self.epochs} epochs"
        return f"{epochs} with frozen word vectors" if self.frozen else epochs


# A test holds this to the nearest candidate in the committed counts.
CHOSEN = Reading(epochs=2, frozen=False, protocol=GOLD_REGIONS)


@dataclass(frozen=True)
class DevCounts:
    """All that is kept of a candidate's run: `Protocol.count` on the dev set, by protocol."""

    experiment: str
    frozen: bool
    epochs: int
    seed: int
    key: str
    epoch_kept: int
    counts: dict[str, list[tuple[int, int, int]]]  # gold, predicted, correct

    @classmethod
    def of(cls, experiment: str, frozen: bool, record: Record) -> Self:
        dev = Measure(experiment, "dev")
        counts = {
            protocol.name: [(c.gold, c.predicted, c.correct) for c in dev.count(record, protocol)]
            for protocol in PROTOCOLS
        }
        cap = record.settings.epochs
        return cls(experiment, frozen, cap, record.seed, record.key, record.best_epoch, counts)

    def score(self, protocol: Protocol) -> Figures:
        return protocol.score([Counts(*counts) for counts in self.counts[protocol.name]])


def counts_path() -> Path:
    return catalogue.RECORDS / FOLDER / "dev-counts.jsonl"


def save_counts(runs: Iterable[DevCounts]) -> None:
    lines = (json.dumps(asdict(run), separators=(",", ":")) + "\n" for run in runs)
    counts_path().parent.mkdir(parents=True, exist_ok=True)
    counts_path().write_text("".join(lines), encoding="utf-8")


def load_counts() -> list[DevCounts]:
    lines = counts_path().read_text(encoding="utf-8").splitlines() if counts_path().exists() else []
    return [DevCounts(**json.loads(line)) for line in lines]


def rank_readings(
    published: Mapping[Measure, Figures], runs: Iterable[DevCounts]
) -> dict[Reading, Fit]:
    """Every candidate, nearest first, by its distance from the published rows of the dev set."""
    seeds: dict[Reading, dict[Measure, list[Figures]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        if (row := Measure(run.experiment, "dev")) in published:
            for protocol in PROTOCOLS:
                seeds[Reading(run.epochs, run.frozen, protocol)][row].append(run.score(protocol))
    fits = {
        reading: fit(reading.protocol, {row: averaged(s) for row, s in rows.items()}, published)
        for reading, rows in seeds.items()
    }
    return dict(sorted(fits.items(), key=lambda item: item[1].distance))
