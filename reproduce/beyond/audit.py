"""Measure how far our scores are from the paper's, and check the paper's own arithmetic."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple, Self

import numpy as np

from deepexhaustive.decoding import KEPT_ABOVE
from deepexhaustive.errors import Error
from deepexhaustive.metrics import Counts
from deepexhaustive.runs.record import Record
from deepexhaustive.runtime.files import replacing
from reproduce.beyond.diagnostic import (
    PROTOCOLS,
    RAISED_THRESHOLD,
    RECORDS,
    STANDARD,
    Diagnostic,
    Hypothesis,
    Protocol,
)
from reproduce.experiment import Experiment, Options, records_folder
from reproduce.paper_table import PaperTable, collect_results, coverage, experiments_of
from reproduce.published import HEADLINE, TABLE1, TABLE3, TABLE4, TABLE5, Figures
from reproduce.results import SCORES, Results, Row, averaged

EPOCH_CAPS = (1, 2, 3, 4)  # of the candidate hypotheses
FAR = 10  # points between one of our figures and the paper's
HALF_A_DIGIT = 0.05  # the most that rounding changes a printed figure
SCORE_NAMES = {"p": "precision", "r": "recall", "f": "F"}
# The thresholds of the curve of precision against recall. Records keep no less probable regions.
THRESHOLDS = (*np.arange(KEPT_ABOVE, 0.96, 0.05).tolist(), 0.98)

GENIA = Experiment("genia", corpus="genia")
HEADLINE_ROW = Row("Exhaustive Model", GENIA, "test")
FULL_MODEL = Row("Full model", GENIA, "dev")  # with which the ablations are compared


def published_rows(tables: Iterable[PaperTable]) -> dict[Row, Figures]:
    """Each distinct row of the paper that we reproduce."""
    return {row: row.published for table in tables for row in table.rows if row.published}


@dataclass(frozen=True)
class Fit:
    """Our mean scores under a protocol, and their distance in points from the published ones."""

    protocol: Protocol
    scores: dict[Row, Figures]
    published: Mapping[Row, Figures]

    @cached_property
    def gaps(self) -> dict[Row, Figures]:
        return {
            row: {name: abs(ours[name] - self.published[row][name]) for name in SCORES}
            for row, ours in self.scores.items()
        }

    @property
    def distances(self) -> Figures:
        """The mean gap in each of P, R and F."""
        return averaged(list(self.gaps.values()))

    @property
    def distance(self) -> float:
        """The mean gap over all cells."""
        return fmean(self.distances.values())

    def on(self, split: str) -> "Fit":
        """The fit of only the dev rows or only the test rows."""
        scores = {row: figures for row, figures in self.scores.items() if row.split == split}
        return Fit(self.protocol, scores, self.published)


@dataclass(frozen=True)
class DevCounts:
    """All that is committed of a candidate hypothesis's run: its dev counts, by protocol."""

    experiment: str
    frozen: bool
    epochs: int
    seed: int
    key: str
    epoch_kept: int
    counts: dict[str, list[tuple[int, int, int]]]  # gold, predicted, correct

    @classmethod
    def of(cls, row: Row, frozen: bool, record: Record) -> Self:
        counts = {
            protocol.name: [(c.gold, c.predicted, c.correct) for c in protocol.count(row, record)]
            for protocol in PROTOCOLS
        }
        name, cap = row.experiment.name, record.settings.epochs
        return cls(name, frozen, cap, record.seed, record.key, record.best_epoch, counts)

    @property
    def kept_the_last_epoch(self) -> bool:
        return self.epoch_kept == self.epochs

    def score(self, protocol: Protocol) -> Figures:
        return protocol.score([Counts(*counts) for counts in self.counts[protocol.name]])


def save_counts(runs: Iterable[DevCounts]) -> None:
    lines = (json.dumps(asdict(run), separators=(",", ":")) + "\n" for run in runs)
    with replacing(_counts_path()) as draft:
        draft.write_text("".join(lines), encoding="utf-8")


def load_counts() -> list[DevCounts]:
    path = _counts_path()
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return [DevCounts(**json.loads(line)) for line in lines]


def _counts_path() -> Path:
    return records_folder() / RECORDS / "dev-counts.jsonl"


def rank_hypotheses(
    published: Mapping[Row, Figures], runs: Iterable[DevCounts]
) -> dict[Hypothesis, Fit]:
    """Every candidate, sorted by its distance from the published dev rows."""
    dev_rows = {row.experiment.name: row for row in published if row.split == "dev"}
    by_seed: dict[Hypothesis, dict[Row, list[Figures]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        if row := dev_rows.get(run.experiment):
            for protocol in PROTOCOLS:
                hypothesis = Hypothesis(run.epochs, run.frozen, protocol)
                by_seed[hypothesis][row].append(run.score(protocol))
    fits = {
        each: Fit(each.protocol, {row: averaged(seeds) for row, seeds in rows.items()}, published)
        for each, rows in by_seed.items()
    }
    return dict(sorted(fits.items(), key=lambda item: item[1].distance))


class Ablation(NamedTuple):
    """A variant's dev F minus that of the full model. The last two are of fully trained runs."""

    paper: float
    diagnostic: float
    gold_regions: float
    standard: float


class Audit:
    """The runs of our tables and of the diagnostic. Each measurement is made when first needed."""

    def __init__(self, tables: Sequence[PaperTable], options: Options) -> None:
        self.tables, self.experiments = tables, experiments_of(tables)
        self.published = published_rows(tables)
        self.names: dict[Row, str] = {}  # a row that is printed twice is named by its first place
        for table in tables:
            for row in table.rows:
                self.names.setdefault(row, f"Table {table.number}, {row.name}")
        self.results = collect_results(self.experiments, options)
        self.diagnostic = Diagnostic.of(self.experiments, self.results, options)
        if not self.results.runs(GENIA):
            raise Error("there is no finished run of the full model on GENIA to report on")
        if not self.diagnostic.results.runs(GENIA):
            raise Error("there is no finished run of the diagnostic on GENIA to report on")

    @cached_property
    def fits(self) -> list[Fit]:
        """Our tables' runs under every protocol, nearest first."""
        fits = (self._fit(protocol, self.results) for protocol in PROTOCOLS)
        return sorted(fits, key=lambda fit: fit.distance)

    @cached_property
    def standard(self) -> Fit:
        """What our tables report."""
        return self._fit(STANDARD, self.results)

    @cached_property
    def scoring_only(self) -> Fit:
        """Our tables' runs under the diagnostic's protocol."""
        return self._fit(self.diagnostic.protocol, self.results)

    @cached_property
    def stopping_only(self) -> Fit:
        """The diagnostic's runs under standard scoring."""
        return self._fit(STANDARD, self.diagnostic.results)

    @cached_property
    def diagnosed(self) -> Fit:
        """The diagnostic's runs under its protocol."""
        return self._fit(self.diagnostic.protocol, self.diagnostic.results)

    @property
    def raised_threshold(self) -> Fit:
        return next(fit for fit in self.fits if fit.protocol is RAISED_THRESHOLD)

    @property
    def explains_most(self) -> bool:
        """Whether the diagnostic closes more than half of the distance from the paper."""
        return self.diagnosed.distance < self.standard.distance / 2

    @property
    def far_figures(self) -> dict[Row, list[str]]:
        """By row, furthest first, which of the diagnostic's P, R and F remain `FAR` away."""
        gaps = sorted(self.diagnosed.gaps.items(), key=lambda item: -max(item[1].values()))
        far = {row: [name for name in gap if gap[name] >= FAR] for row, gap in gaps}
        return {row: names for row, names in far.items() if names}

    @cached_property
    def ablations(self) -> dict[Row, Ablation]:
        fits = (self.diagnosed, self.scoring_only, self.standard)
        sources = [self.published, *(fit.scores for fit in fits)]
        return {
            row: Ablation(*(scores[row]["f"] - scores[FULL_MODEL]["f"] for scores in sources))
            for row in self.published
            if row.split == "dev" and row != FULL_MODEL and all(row in s for s in sources)
        }

    def worst_ablation(self, *experiments: str) -> Ablation | None:
        """The lowest value in each column, among those of these experiments that were run."""
        found = [gaps for row, gaps in self.ablations.items() if row.experiment.name in experiments]
        return Ablation(*map(min, zip(*found, strict=True))) if found else None

    def coverage(self, size: int) -> float:
        """The percentage of GENIA's dev mentions that fit in a region of this size."""
        return coverage(self.results.runs(GENIA)[0], size)

    @cached_property
    def candidate_runs(self) -> list[DevCounts]:
        """These are always the committed ones."""
        return load_counts()

    @cached_property
    def candidates(self) -> dict[Hypothesis, Fit]:
        return rank_hypotheses(self.published, self.candidate_runs)

    @property
    def other_stops(self) -> dict[Row, int]:
        """The dev rows that are nearest to the paper at another epoch than the best hypothesis."""
        best = next(iter(self.candidates))
        caps = {
            other.epochs: fit
            for other, fit in self.candidates.items()
            if (other.frozen, other.protocol) == (best.frozen, best.protocol)
        }
        nearest = {
            row: min(caps, key=lambda epochs: fmean(caps[epochs].gaps[row].values()))
            for row in caps[best.epochs].gaps
        }
        return {row: epochs for row, epochs in nearest.items() if epochs != best.epochs}

    def as_dict(self) -> dict[str, Any]:
        """`protocols` score our tables' runs again. `candidates` have distances on dev only."""

        def described(fit: Fit) -> dict[str, Any]:
            return {
                "name": fit.protocol.name,
                "description": fit.protocol.description,
                "distance": fit.distance,
                "rows": [
                    {"name": self.names[row], "published": self.published[row], "reproduced": ours}
                    for row, ours in fit.scores.items()
                ],
            }

        return {
            "signature": self.results.signature(self.experiments),
            "protocols": [described(fit) for fit in self.fits],
            "diagnostic": {
                "training": self.diagnostic.training,
                "signature": self.diagnostic.results.signature(self.experiments),
                **described(self.diagnosed),
            },
            "candidates": [
                {
                    "epochs": hypothesis.epochs,
                    "frozen": hypothesis.frozen,
                    "protocol": hypothesis.protocol.name,
                    "distance": fit.distance,
                }
                for hypothesis, fit in self.candidates.items()
            ],
        }

    def _fit(self, protocol: Protocol, results: Results) -> Fit:
        by_seed = {row: protocol.by_seed(row, results) for row in self.published}
        scores = {row: averaged(seeds) for row, seeds in by_seed.items() if seeds}
        return Fit(protocol, scores, self.published)


# The rest compares the paper's figures with each other. No model of ours is involved.


def harmonic_mean(p: float, r: float) -> float:
    return 2 * p * r / (p + r)


def f_follows(row: Figures) -> bool:
    """Whether any P and R that round to the printed ones give the printed F."""
    low, high = (harmonic_mean(row["p"] + d, row["r"] + d) for d in (-HALF_A_DIGIT, HALF_A_DIGIT))
    return low - HALF_A_DIGIT <= row["f"] <= high + HALF_A_DIGIT


def unexplained_f(published: Mapping[Row, Figures]) -> dict[Row, float]:
    """The rows whose F does not follow from P and R, each with its F minus the harmonic mean."""
    return {
        measure: row["f"] - harmonic_mean(row["p"], row["r"])
        for measure, row in published.items()
        if not f_follows(row)
    }


def gaps_from_headline(scores: Figures) -> Figures:
    return {name: abs(scores[name] - HEADLINE[name]) for name in SCORES}


def weighted_by_type() -> Figures:
    """Table 4's rows, weighted by Table 1's test mentions."""
    return _weighted(TABLE4, {name: TABLE1[name]["test"] for name in TABLE4})


def weighted_by_length() -> Figures:
    """Table 3's single-token and multi-token rows, weighted likewise."""
    multi, total = TABLE1["multi-token entity"]["test"], TABLE1["overall entity"]["test"]
    return _weighted(TABLE3, {"Single-token": total - multi, "Multi-token": multi})


def longest_mean_length() -> float:
    """The greatest mean length of dev mentions that Table 5's coverage allows.

    Table 1 gives the share of single tokens. Every other mention is assumed to be as long as the
    smallest size that covers it.
    """
    single = 1 - TABLE1["multi-token entity"]["dev"] / TABLE1["overall entity"]["dev"]
    mean, covered = single, single
    for size, row in TABLE5.items():
        mean += size * (row["coverage"] / 100 - covered)
        covered = row["coverage"] / 100
    return mean


def _weighted(rows: Mapping[str, Figures], weights: Mapping[str, float]) -> Figures:
    return {k: fmean([rows[name][k] for name in weights], [*weights.values()]) for k in SCORES}
