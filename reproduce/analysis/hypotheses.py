"""Hypotheses about how long the paper's model was trained, and how it was scored.

The paper states neither. The audit ranks some candidates on the dev tables, from committed counts,
and the nearest one gives every table its diagnostic.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from deepexhaustive.metrics import Counts
from deepexhaustive.runs.record import Record
from deepexhaustive.runtime.files import replacing
from reproduce.analysis.distance import Fit, fit
from reproduce.analysis.measures import Measure, averaged
from reproduce.analysis.protocols import GOLD_REGIONS, PROTOCOLS, ScoringProtocol
from reproduce.published import Figures
from reproduce.runs import catalogue
from reproduce.runs.results import Recorded, Results

FOLDER = "audit"  # among the committed records
EPOCH_CAPS = (1, 2, 3, 4)
# No word is this frequent, so only the most frequent token keeps a vector that is trained.
FREEZING = {"min_word_count": 1_000_000}


@dataclass(frozen=True)
class Hypothesis:
    """Training capped at `epochs`, with word vectors `frozen` or not, scored by `protocol`."""

    epochs: int
    frozen: bool
    protocol: ScoringProtocol

    @property
    def changes(self) -> dict[str, object]:
        """The settings in which it differs from the paper's recipe."""
        return {"epochs": self.epochs, **(FREEZING if self.frozen else {})}

    @property
    def training(self) -> str:
        """Such as "2 epochs" or "1 epoch with frozen word vectors"."""
        epochs = "1 epoch" if self.epochs == 1 else f"{self.epochs} epochs"
        return f"{epochs} with frozen word vectors" if self.frozen else epochs


# A test checks that this is the nearest candidate in the committed counts.
CHOSEN = Hypothesis(epochs=2, frozen=False, protocol=GOLD_REGIONS)


@dataclass(frozen=True)
class DevCounts:
    """What is stored of a candidate's run: its counts on the dev set, by scoring protocol."""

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

    @property
    def kept_the_last_epoch(self) -> bool:
        return self.epoch_kept == self.epochs

    def score(self, protocol: ScoringProtocol) -> Figures:
        return protocol.score([Counts(*counts) for counts in self.counts[protocol.name]])


def counts_path() -> Path:
    return catalogue.RECORDS / FOLDER / "dev-counts.jsonl"


def save_counts(runs: Iterable[DevCounts]) -> None:
    lines = (json.dumps(asdict(run), separators=(",", ":")) + "\n" for run in runs)
    with replacing(counts_path()) as draft:
        draft.write_text("".join(lines), encoding="utf-8")


def load_counts() -> list[DevCounts]:
    lines = counts_path().read_text(encoding="utf-8").splitlines() if counts_path().exists() else []
    return [DevCounts(**json.loads(line)) for line in lines]


def rank_hypotheses(
    published: Mapping[Measure, Figures], runs: Iterable[DevCounts]
) -> dict[Hypothesis, Fit]:
    """Every candidate, nearest first, by its distance from the published rows of the dev set."""
    seeds: dict[Hypothesis, dict[Measure, list[Figures]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        if (row := Measure(run.experiment, "dev")) in published:
            for protocol in PROTOCOLS:
                seeds[Hypothesis(run.epochs, run.frozen, protocol)][row].append(run.score(protocol))
    fits = {
        hypothesis: fit(
            hypothesis.protocol, {row: averaged(s) for row, s in rows.items()}, published
        )
        for hypothesis, rows in seeds.items()
    }
    return dict(sorted(fits.items(), key=lambda item: item[1].distance))


@dataclass(frozen=True)
class Diagnostic:
    """Our model under a hypothesis.

    `results` were trained as `hypothesis` says. Without one, they are the table's own runs.
    """

    results: Results
    hypothesis: Hypothesis | None

    @classmethod
    def recorded(cls, experiments: Iterable[str], seeds: int | None = None) -> "Diagnostic":
        """The committed runs of the chosen hypothesis: all of them, or those up to `seeds`."""
        committed = Recorded("paper", seeds=seeds)
        records = {("paper", name): committed.runs(name, FOLDER) for name in experiments}
        return cls(Results("paper", records, changes=CHOSEN.changes), CHOSEN)

    @property
    def protocol(self) -> ScoringProtocol:
        return (self.hypothesis or CHOSEN).protocol

    @property
    def training(self) -> str:
        return self.hypothesis.training if self.hypothesis else "the usual epochs"

    @property
    def description(self) -> str:
        runs = f"training stopped after {self.training}" if self.hypothesis else "the same runs"
        return f'{runs}, scored by "{self.protocol.name}"'

    def mean(self, row: Measure) -> Figures | None:
        return row.mean(self.results, self.protocol) if row.runs(self.results) else None
