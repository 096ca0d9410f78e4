"""Other ways to score the same predictions, and the audit's hypothesis about the paper.

The paper says neither how long its model was trained nor exactly how it was scored. The audit
ranks some hypotheses on the dev tables, and the nearest one gives each table its *diagnostic*.
Only standard scores are comparable with other papers.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from statistics import fmean
from typing import Literal, NamedTuple

from deepexhaustive.decoding import Predictions
from deepexhaustive.metrics import Counts, Span, count, count_by
from deepexhaustive.runs.record import Record
from deepexhaustive.runtime.display import counted
from deepexhaustive.settings import Overlaps
from reproduce.experiment import Experiment, Options
from reproduce.paper_table import FilledTable, PaperTable, collect_results, experiments_of
from reproduce.published import OVERALL, Figures
from reproduce.results import SCORES, Recorded, Results, Row, Spans, averaged, decoded

RECORDS = "audit"  # the folder of the diagnostic's committed records
# No word is this frequent, so only the most frequent token keeps a vector that is trained.
FREEZING = {"min_word_count": 1_000_000}


class _Split(NamedTuple):
    """A run's predictions on one split, and what a protocol needs to know about them."""

    predictions: Predictions
    threshold: float | None
    overlaps: Overlaps
    max_region: int
    published_recall: float | None


@lru_cache(maxsize=64)
def _everything(split: _Split) -> tuple[Spans, Spans]:
    predicted = decoded(split.predictions, split.threshold, split.overlaps)
    return frozenset(split.predictions.gold), frozenset(predicted)


@lru_cache(maxsize=64)
def _short_mentions(split: _Split) -> tuple[Spans, Spans]:
    gold, predicted = _everything(split)
    return frozenset(span for span in gold if span.end - span.start <= split.max_region), predicted


@lru_cache(maxsize=64)
def _gold_regions(split: _Split) -> tuple[Spans, Spans]:
    gold, _ = _short_mentions(split)
    regions = {span[:3] for span in gold}
    # Overlaps are kept, because a region that is not scored must not displace one that is.
    predicted = decoded(split.predictions, split.threshold, "any")
    return gold, frozenset(span for span in predicted if span[:3] in regions)


@lru_cache(maxsize=64)
def _most_probable(split: _Split) -> tuple[Spans, Spans]:
    probabilities = decoded(split.predictions, split.threshold, split.overlaps)
    gold, kept, correct = _everything(split)[0], set(), 0
    for span in sorted(probabilities, key=probabilities.__getitem__, reverse=True):
        if split.published_recall and 100 * correct >= split.published_recall * len(gold):
            break
        kept.add(span)
        correct += span in gold
    return gold, frozenset(kept)


@dataclass(frozen=True)
class Protocol:
    """A way to score: which spans are compared, in what unit, and how types are averaged."""

    name: str
    description: str
    select: Callable[[_Split], tuple[Spans, Spans]] = _everything
    unit: Literal["mention", "token"] = "mention"
    average: Literal["micro", "macro", "weighted"] = "micro"

    def count(self, row: Row, record: Record) -> list[Counts]:
        """The counts whose scores are averaged: one for each type, or one for all types."""
        recall = OVERALL.get((row.experiment.name, row.split), {}).get("r")
        predictions, size = record.predictions[row.split], record.settings.max_region
        split = _Split(predictions, *row.decoding(record), size, recall)
        gold, predicted = row.select(*self.select(split))
        if self.unit == "token":
            true, guessed = _tokens(gold), _tokens(predicted)
            return [Counts(len(true), len(guessed), len(true & guessed))]
        if self.average == "micro" or not gold:
            return [count(gold, predicted)]
        return list(count_by(lambda span: span.type, gold, predicted).values())

    def score(self, counts: Sequence[Counts]) -> Figures:
        weights = [c.gold for c in counts] if self.average == "weighted" and counts[1:] else None
        return {name: fmean([getattr(c, name) for c in counts], weights) for name in SCORES}

    def by_seed(self, row: Row, results: Results) -> list[Figures]:
        return [self.score(self.count(row, r)) for r in results.runs(row.experiment, row.recipe)]


def _tokens(spans: frozenset[Span]) -> set[tuple[int, int, str]]:
    return {(unit, i, type_) for unit, start, end, type_ in spans for i in range(start, end)}


STANDARD = Protocol(
    "standard", "Exact span and type, micro-averaged. Every prediction and gold mention counts."
)
RAISED_THRESHOLD = Protocol(
    "raised threshold",
    "Each run's least probable predictions are dropped until its overall recall falls to "
    "the paper's. A run whose recall is already lower keeps them all.",
    _most_probable,
)
GOLD_REGIONS = Protocol(
    "gold regions only",
    "Only the enumerated regions that are gold mentions are scored. A false positive elsewhere "
    "is not counted, nor is a mention longer than the region size.",
    _gold_regions,
)
PROTOCOLS = (
    STANDARD,
    GOLD_REGIONS,
    Protocol(
        "gold regions only, support-weighted",
        "Only the enumerated regions that are gold mentions are scored. P, R and F are means over "
        "types, weighted by their numbers of gold mentions.",
        _gold_regions,
        average="weighted",
    ),
    Protocol(
        "long mentions left out",
        "Gold mentions longer than the region size are not counted as missed.",
        _short_mentions,
    ),
    RAISED_THRESHOLD,
    Protocol("token level", "Each token of a mention is scored, with its type.", unit="token"),
    Protocol("macro mean", "P, R and F are each the plain mean over types.", average="macro"),
    Protocol(
        "support-weighted mean",
        "P, R and F are each the mean over types, weighted by their numbers of gold mentions.",
        average="weighted",
    ),
)


@dataclass(frozen=True)
class Hypothesis:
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
        """For example "2 epochs" or "1 epoch with frozen word vectors"."""
        epochs = counted(self.epochs, "epoch")
        return f"{epochs} with frozen word vectors" if self.frozen else epochs


# A test checks that this is the nearest candidate in the committed counts.
CHOSEN = Hypothesis(epochs=2, frozen=False, protocol=GOLD_REGIONS)


@dataclass(frozen=True)
class Diagnostic:
    """Runs that were trained as `hypothesis` says. Without one, they are the table's own runs."""

    results: Results
    hypothesis: Hypothesis | None

    @classmethod
    def of(
        cls, experiments: Sequence[Experiment], results: Results, options: Options
    ) -> "Diagnostic":
        """The diagnostic that goes with `results`. Any run that fails is added to their failures.

        The hypothesis is about the paper's recipe, so the runs of another are only scored again.
        """
        if options.recipe != "paper":
            return cls(results, None)
        if options.recorded:
            return cls(
                Recorded(changes=CHOSEN.changes, seeds=options.seeds, folder=RECORDS), CHOSEN
            )
        users_cap = options.overrides.get("epochs", CHOSEN.epochs)
        hypothesis = replace(CHOSEN, epochs=min(CHOSEN.epochs, users_cap))
        shorter = replace(options, epochs=None, settings={**options.settings, **hypothesis.changes})
        if shorter.overrides == options.overrides:
            return cls(results, hypothesis)
        short = collect_results(experiments, shorter)
        results.failures += [f"{label} of the diagnostic" for label in short.failures]
        return cls(short, hypothesis)

    @property
    def protocol(self) -> Protocol:
        return (self.hypothesis or CHOSEN).protocol

    @property
    def training(self) -> str:
        return self.hypothesis.training if self.hypothesis else "the usual epochs"

    @property
    def description(self) -> str:
        runs = f"training stopped after {self.training}" if self.hypothesis else "the same runs"
        return f'{runs}, scored by "{self.protocol.name}"'

    def add_to(self, tables: Sequence[PaperTable], filled_tables: Sequence[FilledTable]) -> None:
        """Give each published row that we reproduce its diagnostic scores."""
        for table, filled in zip(tables, filled_tables, strict=True):
            rows = {row.name: row for row in table.rows if row.published}
            for each in filled.rows:
                if each.seeds and each.name in rows:
                    by_seed = self.protocol.by_seed(rows[each.name], self.results)
                    each.diagnostic = averaged(by_seed) if by_seed else None
            experiments = experiments_of([table])
            seeds = {run.seed for each in experiments for run in self.results.runs(each)}
            if any(row.diagnostic for row in filled.rows):
                filled.diagnostic = {
                    "protocol": self.protocol.name,
                    "description": self.description,
                    "signature": self.results.signature(experiments),
                    "seeds": len(seeds),
                }
            elif not seeds and any(row.seeds for row in filled.rows):
                filled.notes.append("The diagnostic has no runs for this table.")
