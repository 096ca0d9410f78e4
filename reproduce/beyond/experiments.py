"""A table that compares experiments, each tested against the first or the one before it."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from deepexhaustive.reports.bootstrap import FEWEST_PARTS, Difference
from deepexhaustive.reports.provenance import Overlap
from deepexhaustive.reports.tables import Table, columns
from deepexhaustive.runtime.display import counted
from reproduce.experiment import Experiment, changed_settings
from reproduce.render import (
    INTERVAL,
    STANDARD_SCORING,
    Block,
    Bullets,
    CaptionedTable,
    Heading,
    Output,
    Signatures,
    figure_cells,
    interval_cell,
    p_value_cell,
    rounded,
    signed,
)
from reproduce.results import SCORES, Results, Row, Scores, signature

log = logging.getLogger("deepexhaustive.reproduce")


def announce(rows: int, seeds: int) -> None:
    parts = counted(rows * seeds, "run"), counted(rows, "row"), counted(seeds, "seed")
    log.info("this needs %s (%s × %s)", *parts)


def changes_of(experiment: Experiment) -> dict[str, object]:
    """What an experiment changes in its recipe."""
    decoding = {f"decoding.{name}": value for name, value in experiment.decoding.items()}
    return changed_settings(experiment.recipe_name, experiment.recipe) | decoding


@dataclass(frozen=True)
class Comparison:
    """If `stepwise`, each experiment is tested against the one before it, and not the first."""

    experiments: Sequence[Experiment]
    results: Results
    splits: Sequence[str] = ("dev",)
    stepwise: bool = False

    @cached_property
    def finished(self) -> list[Experiment]:
        """The experiments that have a finished run."""
        return [each for each in self.experiments if self.results.runs(each)]

    def scores(self, experiment: Experiment, split: str) -> Scores | None:
        return self.results.scores(Row(experiment.name, experiment, split))

    @cached_property
    def gains(self) -> dict[tuple[Experiment, str], Difference | None]:
        """By experiment and split, the paired tests. One is None if its data does not allow it."""
        gains = {}
        for before, experiment in zip(self.experiments, self.experiments[1:], strict=False):
            rival = before if self.stepwise else self.experiments[0]
            for split in self.splits:
                ours, theirs = self.scores(experiment, split), self.scores(rival, split)
                if ours and theirs:
                    gains[experiment, split] = ours.minus(theirs)
        return gains

    def overlap(self, experiment: Experiment, split: str) -> Overlap:
        """How much of a scored split was trained on. Committed records do not say."""
        known = self.results.training_overlaps if self.results.runs(experiment) else {}
        return known.get(experiment.name, {}).get(split, Overlap(split))

    def flag(self, experiment: Experiment, split: str) -> str:
        """What follows the experiment's name wherever its scores on a split are shown."""
        return " (on training data)" if self.overlap(experiment, split).warning else ""

    def signature(self, *experiments: Experiment) -> str:
        """One signature for some experiments. It lists every value that a changed setting has."""
        changes = list(map(changes_of, experiments))
        values = [vars(e.recipe.settings) | c for e, c in zip(experiments, changes, strict=True)]
        listed = {name: [v[name] for v in values if name in v] for own in changes for name in own}
        records = [record for each in experiments for record in self.results.runs(each)]
        return signature(records, [each.recipe_name for each in experiments], listed)

    def score_cells(self, experiment: Experiment, split: str) -> list[str]:
        """P, R, F and the interval of F. It is empty if the experiment has no run."""
        if not (scores := self.scores(experiment, split)):
            return []
        return [*figure_cells(scores.mean, scores.sd).values(), interval_cell(scores.interval)]

    def table(self, split: str) -> Table:
        seeds = {each: len(self.results.runs(each)) for each in self.experiments}
        rows = []
        for each in self.experiments:
            row = [each.name + self.flag(each, split), str(seeds[each])]
            row += self.score_cells(each, split) or ["not run", "", "", ""]
            if gain := self.gains.get((each, split)):
                interval = f"{signed(gain.low)} to {signed(gain.high)}"
                row += [signed(gain.value, 2), interval, p_value_cell(gain.p_value)]
            else:
                row += ["", "", ""]
            rows.append(row)
        headings = [
            *columns("Experiment", "Seeds"),
            *columns(*"PRF", INTERVAL, group=split.capitalize()),
            *columns("F", INTERVAL, "p", group="Gain"),
        ]
        seed_column = [1] if len(set(seeds.values()) - {0}) > 1 else []
        gain_columns = [6, 7, 8] if any(row[6] for row in rows) else []
        return Table(headings, rows).only(0, *seed_column, 2, 3, 4, 5, *gain_columns)

    def warnings(self, *splits: str) -> Iterator[str]:
        """The warnings about scores on training data, each with the rows that it concerns."""
        for split in splits:
            warnings = {each.name: self.overlap(each, split).warning for each in self.finished}
            for warning in sorted(set(filter(None, warnings.values()))):
                names = [name for name in warnings if warnings[name] == warning]
                subject = f"{len(names)} flagged rows" if len(names) > 1 else names[0]
                yield f"Warning for {subject}: {warning}."

    def about_scores(self, subject: str) -> list[str]:
        seeds = sorted({len(self.results.runs(each)) for each in self.finished})
        about = f"is the mean ± standard deviation over {' or '.join(map(str, seeds))} seeds"
        if seeds == [1]:
            about = "is from one seed, so its interval leaves out the variation between seeds"
        return [f"Scores are {STANDARD_SCORING}.", f"{subject} {about}."]

    def output(self) -> Output:
        notes = [*self.about_scores("Each result"), *self._method()]
        page: list[Block] = []
        for split in self.splits:
            title, name = f"Scores on the {split} set", f"{self.experiments[0].stem}-{split}"
            caption = " ".join([f"{title}.", *self.warnings(split), *notes])
            page += [Heading(title), CaptionedTable(self.table(split), name, caption)]
        overall = self.signature(*self.finished)
        page += [Bullets([*self.warnings(*self.splits), *notes]), Signatures([overall])]
        rows = [self._as_dict(each) for each in self.experiments]
        return Output(page, {"signature": overall, "rows": rows}, list(_csv_lines(rows)))

    def _method(self) -> Iterator[str]:
        found = (self.scores(each, split) for each in self.finished for split in self.splits)
        scores = list(filter(None, found))
        rival = "the row above" if self.stepwise else "the first row"
        if units := " or ".join(sorted({each.unit for each in scores if each.interval})):
            yield f"Intervals ({INTERVAL}) are of F, from a bootstrap over {units} and seeds."
        if "sentences" in units:
            yield "There are too few documents to sample, so scores on new ones may differ more."
        if not all(each.interval for each in scores):
            yield f"An interval needs at least {FEWEST_PARTS} sentences with mentions."
        elif None in self.gains.values():
            yield f"A row has no gain if its data differs from that of {rival}."
        if any(self.gains.values()):
            yield f"Gain is the paired difference from {rival}, with a two-sided p."
        runs = [run for each in self.finished for run in self.results.runs(each)]
        if capped := sum(not run.converged for run in runs):
            yield f"The cap on epochs, not early stopping, ended {capped} of {len(runs)} runs."

    def _as_dict(self, experiment: Experiment) -> dict[str, Any]:
        runs, means, details = self.results.runs(experiment), dict.fromkeys(self.splits), {}
        for split in self.splits:
            if not (scores := self.scores(experiment, split)):
                continue
            paired = None
            if gain := self.gains.get((experiment, split)):
                interval = [gain.low, gain.high]
                paired = {"difference": gain.value, "interval": interval, "p": gain.p_value}
            means[split] = scores.mean
            details[split] = {
                "sd": scores.sd,
                "interval": scores.interval,
                "paired": paired,
                "by_seed": [
                    {"seed": run.seed, "best_epoch": run.best_epoch, **figures}
                    for run, figures in zip(runs, scores.by_seed, strict=True)
                ],
                **self.overlap(experiment, split).as_dict(),
            }
        return {
            "name": experiment.name,
            "corpus": str(experiment.corpus),
            "recipe": experiment.recipe_name,
            "vectors": experiment.recipe.vectors,
            "settings": asdict(experiment.recipe.settings),
            "decoding": experiment.decoding,
            "seeds": len(runs),
            **rounded({**means, "details": details}),
            "signature": self.signature(experiment),
        }


def _csv_lines(rows: list[dict[str, Any]]) -> Iterator[list[Any]]:
    """A header, and then one line for each row and split that has scores."""
    header = ["name", "split", "seeds", *SCORES, *(f"{name}_sd" for name in SCORES), "low", "high"]
    header += ["difference", "difference_low", "difference_high", "p_value"]
    yield [*header, "signature", "warning"]
    for row in rows:
        for split, details in row["details"].items():
            line = [row["name"], split, row["seeds"], *row[split].values()]
            line += [(details["sd"] or {}).get(name) for name in SCORES]
            line += details["interval"] or [None] * 2
            gain = details["paired"]
            line += [gain["difference"], *gain["interval"], gain["p"]] if gain else [None] * 4
            yield [*line, row["signature"], details["warning"]]
