"""From the records of runs to the scores of a row, for the paper's tables and for experiments.

`Results` contains the finished runs. A `Row` selects some of their predictions, and `Scores` has
that row's mean over seeds, its interval and its paired tests.
"""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from statistics import fmean, stdev
from typing import Any, NamedTuple

import numpy as np

from deepexhaustive import __version__
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.decoding import Predictions, decode
from deepexhaustive.errors import Error
from deepexhaustive.metrics import Span, compared_by_level, count
from deepexhaustive.reports import bootstrap
from deepexhaustive.reports.provenance import Overlap, Signature
from deepexhaustive.runs.record import Record
from deepexhaustive.settings import Overlaps
from reproduce.experiment import Experiment, Options, as_typed, record_paths
from reproduce.published import Figures

log = logging.getLogger("deepexhaustive.reproduce")

SCORES = ("p", "r", "f")
Spans = frozenset[Span]


@dataclass(frozen=True)
class Row:
    """An experiment's predictions on one split. Rows that select the same predictions are equal.

    Attributes:
        published: The paper's figures for this row, if it has the row.
        type: If given, only mentions of this type are scored.
        level: If given, only mentions of this level are scored; see `metrics.LEVELS`.
        overlaps: Which predictions may overlap, if not those that the experiment allows.
        recipe: Another recipe than that of the table. Only committed records fill such a row.
    """

    name: str = field(compare=False)
    experiment: Experiment
    split: str
    published: Figures | None = field(default=None, compare=False)
    type: str | None = None
    level: str | None = None
    overlaps: Overlaps | None = None
    recipe: str | None = None

    def decoding(self, record: Record) -> tuple[float | None, Overlaps]:
        """The threshold and the rule for overlaps with which a run is scored."""
        own = self.experiment.decoding
        overlaps = self.overlaps or own.get("overlaps", record.overlaps)
        return own.get("threshold", record.settings.threshold), overlaps

    def mentions(self, record: Record) -> tuple[Spans, Spans]:
        """The gold and the predicted mentions that this row compares, for one run."""
        return self.select(*_mentions(record.predictions[self.split], *self.decoding(record)))

    def select(self, gold: Spans, predicted: Spans) -> tuple[Spans, Spans]:
        """The mentions of this row's level and type."""
        if self.level:
            gold, predicted = map(frozenset, _by_level(gold, predicted)[self.level])
        if self.type:
            gold = frozenset(span for span in gold if span.type == self.type)
            predicted = frozenset(span for span in predicted if span.type == self.type)
        return gold, predicted


@lru_cache(maxsize=64)
def decoded(found: Predictions, threshold: float | None, overlaps: Overlaps) -> dict[Span, float]:
    """Each predicted mention, with its probability."""
    return decode(found.regions, found.probabilities, found.labels, threshold, overlaps)


@lru_cache(maxsize=64)
def _mentions(found: Predictions, threshold: float | None, rule: Overlaps) -> tuple[Spans, Spans]:
    return frozenset(found.gold), frozenset(decoded(found, threshold, rule))


_by_level = lru_cache(maxsize=64)(compared_by_level)


class Range(NamedTuple):
    """The lowest and the highest F of some seeds."""

    low: float
    high: float
    seeds: int

    def __str__(self) -> str:
        return f"{self.low:.1f}–{self.high:.1f}"

    @classmethod
    def of(cls, by_seed: Sequence[Figures]) -> "Range | None":
        """None for fewer than two seeds."""
        scores = [figures["f"] for figures in by_seed]
        return cls(min(scores), max(scores), len(scores)) if len(scores) > 1 else None

    def excess(self, f: float) -> float:
        """How far `f` is above the range, or below it if negative, after rounding for print."""
        f, low, high = (round(value, 1) for value in (f, self.low, self.high))
        return round(f - min(max(f, low), high), 1)


class Scores:
    """A row's standard scores over one or more seeds.

    Attributes:
        by_seed: P, R and F of each seed.
        sd: The standard deviation over seeds, if there are several.
        unit: What the bootstrap samples: "documents" or, if there are too few, sentences.
    """

    def __init__(self, row: Row, records: Sequence[Record]) -> None:
        self._mentions = [row.mentions(record) for record in records]
        counts = [count(*mentions) for mentions in self._mentions]
        self.by_seed = [{name: getattr(each, name) for name in SCORES} for each in counts]
        self.mean = averaged(self.by_seed)
        self.sd = averaged(self.by_seed, stdev) if len(records) > 1 else None

        first = records[0].predictions[row.split]
        self._data = first.gold, first.lengths, first.documents
        gold_sentences = [span.unit for span in first.gold]
        self.unit, self._units = bootstrap.resampling_units(first.documents, gold_sentences)

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        """The confidence interval of F, unless there is too little data for one."""
        return None if self._tallies is None else bootstrap.interval(self._tallies)

    def minus(self, other: "Scores") -> bootstrap.Difference | None:
        """The paired test of F, unless the two are on different data or on too little."""
        if self._data != other._data or self._tallies is None or other._tallies is None:
            return None
        return bootstrap.paired_test(self._tallies, other._tallies)

    @cached_property
    def _tallies(self) -> np.ndarray | None:
        """(seeds, units, 3): the numbers of gold, predicted and correct mentions."""
        if len(set(self._units)) < bootstrap.FEWEST_PARTS:
            return None
        return np.stack([bootstrap.tally(*mentions, self._units) for mentions in self._mentions])


def averaged(by_seed: Sequence[Figures], how: Callable[[list[float]], float] = fmean) -> Figures:
    return {name: how([figures[name] for figures in by_seed]) for name in by_seed[0]}


@dataclass
class Results:
    """Finished runs. The dictionaries are by the experiment's name.

    Attributes:
        recipe: The name of the recipe that a table of the paper is about.
        changes: What the user changed in that recipe.
        failures: The labels of the runs that failed.
        training_overlaps: For each split, how much of its text was trained on.
    """

    recipe: str = "paper"
    changes: dict[str, object] = field(default_factory=dict)
    records: dict[str, list[Record]] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    corpora: dict[str, Corpus] = field(default_factory=dict)
    training_overlaps: dict[str, dict[str, Overlap]] = field(default_factory=dict)
    _scores: dict[Row, Scores] = field(default_factory=dict, init=False, repr=False)

    def train(self, experiments: Sequence[Experiment], options: Options, *splits: str) -> None:
        """Add the runs of some experiments, and train those that are missing.

        It first warns about any of `splits` that repeats the training data.
        """
        from reproduce import training  # imports Chainer, which --recorded does not need

        jobs = training.make_jobs(experiments, options)
        self.corpora |= {experiment.name: job.data for experiment, job in jobs.items()}
        self.training_overlaps |= training.training_overlaps(jobs)
        for experiment in experiments:
            for split in splits:
                if warning := self.training_overlaps[experiment.name][split].warning:
                    log.warning("%s: %s", experiment.name, warning)
        records, failures = training.train(jobs, options)
        self.records |= records
        self.failures += failures

    def runs(self, experiment: Experiment, recipe: str | None = None) -> list[Record]:
        """One record for each finished seed, which may be none."""
        return self.records.get(experiment.name, []) if recipe in (None, self.recipe) else []

    def scores(self, row: Row) -> Scores | None:
        """None if the row has no finished run."""
        if row not in self._scores and (records := self.runs(row.experiment, row.recipe)):
            self._scores[row] = Scores(row, records)
        return self._scores.get(row)

    def signature(self, experiments: Iterable[Experiment], recipe: str | None = None) -> str:
        records = [record for each in experiments for record in self.runs(each, recipe)]
        return signature(records, recipe or self.recipe, self.changes)


@dataclass
class Recorded(Results):
    """The committed records, each read when it is first needed.

    Attributes:
        seeds: The last seed to use. By default all recorded seeds are used.
        folder: The records' folder, if it is not named after the recipe.
    """

    seeds: int | None = None
    folder: str | None = None

    def runs(self, experiment: Experiment, recipe: str | None = None) -> list[Record]:
        place = experiment.records or f"{recipe or self.folder or self.recipe}/{experiment.name}"
        if place not in self.records:
            found = record_paths(place)
            paths = [path for seed, path in found.items() if seed <= (self.seeds or seed)]
            is_extra = self.folder or recipe not in (None, self.recipe)
            if len(paths) < (self.seeds or 0) and not is_extra:
                raise Error(
                    f"--seeds is {self.seeds}, but the recorded seeds of {place} are "
                    f"{','.join(map(str, found)) or 'none'}; leave out --recorded to train more"
                )
            self.records[place] = [Record.load(path) for path in paths]
        if experiment.file and not all(_is_run_of(experiment, r) for r in self.records[place]):
            raise Error(
                f"{experiment.file}: the records of {place} have another corpus, other vectors, "
                "another initial model or other settings; leave out --recorded to train"
            )
        return self.records[place]


def _is_run_of(experiment: Experiment, record: Record) -> bool:
    recipe = experiment.recipe
    corpus, vectors = (part.partition("#")[0].lower() for part in (record.data, record.vectors))
    wanted = (experiment.corpus, recipe.vectors, recipe.settings, bool(recipe.init))
    return (corpus, vectors, record.settings, bool(record.init)) == wanted


def signature(
    records: Sequence[Record], recipe: str | Iterable[str], changes: Mapping[str, Any]
) -> str:
    """The signature of some runs' scores. A changed setting may have a list of values.

    If another release trained any of the runs, `trained` lists the releases that trained them.
    """
    inits = [record.init or "none" for record in records]
    transformers = [record.transformer or "none" for record in records]
    releases = sorted({record.environment.get("deepexhaustive", __version__) for record in records})
    changed = {
        name: list(map(as_typed, value)) if isinstance(value, list) else as_typed(value)
        for name, value in changes.items()
        if name not in ("vectors", "transformer")  # the records name these, with their digests
    }
    return str(
        Signature(
            data=[record.data for record in records],
            tokens=[record.tokeniser for record in records],
            vectors=[record.vectors for record in records],
            transformer=transformers if set(transformers) - {"none"} else None,
            init=inits if set(inits) - {"none"} else None,
            recipe=recipe,
            code="edited" if any(r.environment.get("code") for r in records) else None,
            **changed,
            seeds=sorted(record.seed for record in records),
            trained=releases if set(releases) - {__version__} else None,
        )
    )
