"""Score experiments over their seeds, and test each against another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import stdev

import numpy as np

from deepexhaustive.decoding import Predictions
from deepexhaustive.metrics import count
from deepexhaustive.reports.bootstrap import (
    FEWEST_PARTS,
    Difference,
    can_draw_documents,
    cuts_between_runs,
    interval,
    paired_test,
    tally,
)
from deepexhaustive.reports.provenance import Overlap
from deepexhaustive.runs.record import Record
from reproduce.analysis.measures import SCORES, averaged
from reproduce.published import Figures
from reproduce.runs.experiment import Experiment
from reproduce.runs.predictions import predicted_mentions
from reproduce.runs.results import changed_settings, signature


@dataclass(frozen=True, eq=False)
class Scores:
    """An experiment's scores on one split.

    Attributes:
        sd: The standard deviation over seeds, if there are several.
        unit: What the bootstrap draws: "documents", or else "runs of sentences".
        tallies: (seeds, units, 3) integers for the bootstrap; None if there are too few units.
        predictions: The first seed's, which tell whether two experiments have the same data.
    """

    by_seed: list[Figures]
    mean: Figures
    sd: Figures | None
    interval: tuple[float, float] | None
    unit: str
    tallies: np.ndarray | None
    predictions: Predictions

    def less(self, other: "Scores") -> Difference | None:
        """The paired difference in F, if both are of the same sentences and there are enough."""
        ours, theirs = (
            (p.gold, p.lengths, p.documents) for p in (self.predictions, other.predictions)
        )
        if ours != theirs or self.tallies is None or other.tallies is None:
            return None
        return paired_test(self.tallies, other.tallies)


@dataclass(frozen=True)
class ScoredExperiment:
    """A row of a table. Its dictionaries are by split; there are no scores until a run finishes."""

    experiment: Experiment
    records: list[Record]
    scores: dict[str, Scores]
    differences: dict[str, Difference | None]
    overlaps: Mapping[str, Overlap]

    def overlap(self, split: str) -> Overlap:
        """How much of a split was trained on. Committed records do not say."""
        return self.overlaps.get(split, Overlap(split))

    def warning(self, split: str) -> str | None:
        return self.overlap(split).warning if self.scores else None

    def mark(self, split: str) -> str:
        """What follows the row's name, wherever its scores on a split are shown."""
        return " (on training data)" if self.warning(split) else ""

    @property
    def changes(self) -> dict[str, object]:
        """What the row changes in its recipe."""
        experiment = self.experiment
        decoding = {f"decoding.{name}": value for name, value in experiment.decoding.items()}
        return changed_settings(experiment.recipe_name, experiment.recipe) | decoding

    @property
    def signature(self) -> str:
        return signature(self.records, self.experiment.recipe_name, self.changes)


def score_rows(
    runs: Mapping[Experiment, list[Record]],
    splits: Sequence[str],
    stepwise: bool = False,
    overlaps: Mapping[Experiment, Mapping[str, Overlap]] | None = None,
) -> list[ScoredExperiment]:
    """Each experiment is tested against the first or, if `stepwise`, against the one before it."""
    rows: list[ScoredExperiment] = []
    for experiment, records in runs.items():
        scores = {split: _score(experiment, records, split) for split in splits if records}
        rival = rows[-1 if stepwise else 0].scores if rows else {}
        differences = {split: scores[split].less(rival[split]) for split in scores if rival}
        seen = (overlaps or {}).get(experiment, {})
        rows.append(ScoredExperiment(experiment, records, scores, differences, seen))
    return rows


def table_signature(rows: Sequence[ScoredExperiment]) -> str:
    """The rows' signatures in one, which lists each value that a changed setting takes."""
    rows = [row for row in rows if row.records]
    changes = [row.changes for row in rows]
    values = [
        vars(row.experiment.recipe.settings) | own for row, own in zip(rows, changes, strict=True)
    ]
    listed = {name: [row[name] for row in values if name in row] for own in changes for name in own}
    records = [record for row in rows for record in row.records]
    return signature(records, [row.experiment.recipe_name for row in rows], listed)


def _score(experiment: Experiment, records: list[Record], split: str) -> Scores:
    first = records[0].predictions[split]
    gold = set(first.gold)
    predicted = [predicted_mentions(record, split, experiment.decoding) for record in records]
    counts = [count(gold, mentions) for mentions in predicted]
    by_seed = [{name: getattr(seed, name) for name in SCORES} for seed in counts]
    unit, parts = _parts(first)
    enough = len(set(parts)) >= FEWEST_PARTS
    tallies = np.stack([tally(gold, mentions, parts) for mentions in predicted]) if enough else None
    return Scores(
        by_seed=by_seed,
        mean=averaged(by_seed),
        sd=averaged(by_seed, stdev) if len(by_seed) > 1 else None,
        interval=None if tallies is None else interval(tallies),
        unit=unit,
        tallies=tallies,
        predictions=first,
    )


def _parts(predictions: Predictions) -> tuple[str, Sequence[int]]:
    """The bootstrap's unit, chosen as in `scoring.bootstrap`, and each sentence's unit number."""
    if can_draw_documents(predictions.documents[span.unit] for span in predictions.gold):
        return "documents", predictions.documents
    starts = cuts_between_runs(sorted({span.unit for span in predictions.gold}))
    sentences = range(len(predictions.lengths))
    return "runs of sentences", np.searchsorted(starts, sentences, side="right").tolist()
