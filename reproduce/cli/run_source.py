"""The options that say which runs a command works from, and where missing ones are trained."""

import gc
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from deepexhaustive.cli.options import (
    device_option,
    engine_option,
    retrain_option,
    scheduler_option,
    set_option,
)
from deepexhaustive.errors import Error
from deepexhaustive.recipes import RECIPES, load_recipe
from reproduce.analysis.experiments import ScoredExperiment, score_rows
from reproduce.analysis.hypotheses import CHOSEN, Diagnostic
from reproduce.runs.catalogue import training_overlaps
from reproduce.runs.experiment import Experiment, as_overrides, first_stage, read_experiments
from reproduce.runs.results import Recorded, Results, changed_settings, recorded_runs

if TYPE_CHECKING:
    from reproduce.runs.plan import Run

log = logging.getLogger("deepexhaustive.reproduce")

Function = TypeVar("Function", bound=Callable[..., None])

HELP = {"help_option_names": ["-h", "--help"]}
_COUNT: dict[str, Any] = {"type": click.IntRange(min=1), "metavar": "N"}


def run_options(usual_seeds: int = 1) -> Callable[[Function], Function]:
    """Add the options that `RunSource` takes, except the recipe."""
    seeds_help = f"Use seeds 1 to N.  [default: {usual_seeds}, or all recorded]"
    vectors_help = "A word2vec file, or none for no pretrained vectors.  [default: the recipe's]"
    options = (
        click.option(
            "--recorded", is_flag=True, help="Use the committed records: no data, no training."
        ),
        click.option("--seeds", **_COUNT, help=seeds_help),
        click.option("--epochs", **_COUNT, help="Train for at most N epochs."),
        set_option,
        click.option("--vectors", metavar="FILE|none", help=vectors_help),
        click.option(
            "--out",
            type=click.Path(file_okay=False, path_type=Path),
            default="runs",
            show_default=True,
            help="The folder of runs. Finished ones are reused, and interrupted ones resumed.",
        ),
        retrain_option,
        click.option(
            "--jobs", **_COUNT, help="Trainings side by side.  [default: one for each core]"
        ),
        scheduler_option,
        device_option,
        engine_option,
    )

    def decorate(function: Function) -> Function:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


@dataclass(frozen=True)
class RunSource:
    """`recipe` is a bundled recipe's name or a TOML file, and `settings` are those of `--set`."""

    recorded: bool
    seeds: int | None
    epochs: int | None
    vectors: str | None
    out: Path
    jobs: int | None
    scheduler: str | None
    device: str
    engine: str | None
    recipe: str = "paper"
    settings: dict[str, Any] = field(default_factory=dict)
    retrain: bool = False

    @contextmanager
    def results(self, experiments: Iterable[str]) -> Iterator[Results]:
        """Yield what there is, so that it can be shown, and only then fail if a run has failed."""
        results = self.load(experiments)
        gc.disable()  # a third of an analysis would go into searching spans for cycles
        try:
            yield results
        finally:
            gc.enable()
        refuse_failures(results.failures)

    def load(self, experiments: Iterable[str]) -> Results:
        """The runs of some of the project's experiments: the committed ones, or trained ones."""
        self.check()
        if self.recorded:
            return Recorded(self.recipe, seeds=self.seeds)
        from reproduce.runs.plan import plan  # --recorded starts sooner without it

        seeds, epochs, vectors = self.seeds or 1, self.epochs, self.vectors
        runs = plan(
            experiments,
            self.recipe,
            seeds,
            epochs,
            vectors,
            self.out,
            self.settings,
            self.engine,
            self.retrain,
        )
        results = self._complete(runs)
        recipe = load_recipe(self.recipe, **self.settings | ({"epochs": epochs} if epochs else {}))
        results.changes = changed_settings(self.recipe, recipe)
        if (vectors or recipe.vectors) == "none":
            results.changes["vectors"] = "none"
        if recipe.init:  # a model to start from may have been trained on what is scored
            for splits in training_overlaps(run.experiment for run in runs).values():
                results.changes |= {
                    f"{split}_in_training_data": f"{overlap.percent:.0f}%"
                    for split, overlap in splits.items()
                    if overlap.warning
                }
        return results

    def diagnostic(self, experiments: Iterable[str], results: Results) -> Diagnostic:
        """The diagnostic that goes with `results`, to whose failures any failed run is added.

        The audit's hypothesis is about the paper's recipe, so another's runs are only rescored.
        """
        if self.recipe != "paper":
            return Diagnostic(results, None)
        if self.recorded:
            return Diagnostic.recorded(experiments, self.seeds)
        users_cap = self.epochs or self.settings.get("epochs") or CHOSEN.epochs
        hypothesis = replace(CHOSEN, epochs=min(CHOSEN.epochs, users_cap))
        settings = self.settings | hypothesis.changes
        changed = replace(self, epochs=hypothesis.epochs, settings=settings)
        # With the same cap, these can be the very runs that were just trained again.
        same = settings == self.settings | {"epochs": self.epochs}
        short = replace(changed, retrain=self.retrain and not same).load(experiments)
        results.failures += [f"{label} of the diagnostic" for label in short.failures]
        return Diagnostic(short, hypothesis)

    @property
    def overrides(self) -> dict[str, Any]:
        return as_overrides(self.settings, self.epochs, self.vectors)

    def read(self, files: Sequence[Path]) -> list[Experiment]:
        """The rows of a user's experiment files."""
        self.check()
        return read_experiments(files, self.recipe, self.overrides, self.seeds or 1)

    def score(
        self, experiments: Sequence[Experiment], splits: Sequence[str], stepwise: bool = False
    ) -> tuple[list[ScoredExperiment], list[str]]:
        """Each experiment's scores, trained if need be, and the labels of the runs that failed."""
        if self.recorded:
            records = {each: recorded_runs(each, self.seeds) for each in experiments}
            return score_rows(records, splits, stepwise), []
        from reproduce.runs.plan import plan_runs

        experiments = list(self._after_first_stages(experiments))
        rows, seeds = len(experiments), self.seeds or 1
        parts = _counted(rows * seeds, "run"), _counted(rows, "row"), _counted(seeds, "seed")
        log.info("this needs %s (%s × %s)", *parts)
        runs = plan_runs(experiments, seeds, self.out, self.engine, self.retrain)
        overlaps = training_overlaps(experiments)
        for each, split in product(experiments, splits):
            if warning := overlaps[each][split].warning:
                log.warning("%s: %s", each.name, warning)
        results = self._complete(runs)
        records = {each: results.runs(each.name) for each in experiments}
        return score_rows(records, splits, stepwise, overlaps), results.failures

    def _after_first_stages(self, experiments: Sequence[Experiment]) -> Iterator[Experiment]:
        """Each experiment, once any that its `init` names is trained. All seeds share that one."""
        from reproduce.runs.plan import plan_runs

        folders: dict[Path, Path] = {}
        for experiment in experiments:
            if stage := first_stage(experiment.recipe, self.overrides):
                if stage.file not in folders:
                    runs = plan_runs([stage], 1, self.out, self.engine, self.retrain)
                    refuse_failures(self._complete(runs).failures)
                    folders[stage.file] = runs[0].folder
                recipe = replace(experiment.recipe, init=folders[stage.file], stage=stage.file)
                experiment = replace(experiment, recipe=recipe)
            yield experiment

    def check(self) -> None:
        """Refuse a bad recipe, and what cannot go with `--recorded`."""
        load_recipe(self.recipe)
        training = {
            "--epochs": self.epochs,
            "--vectors": self.vectors,
            "--set": self.settings,
            "--retrain": self.retrain,
            "a recipe's file": self.recipe not in RECIPES,
        }
        for option, given in training.items():
            if given and self.recorded:
                raise Error(
                    f"options that change the training, as {option} does, exclude --recorded"
                )

    def _complete(self, runs: "list[Run]") -> Results:
        from reproduce.runs.execution import Resources, complete

        machines = Resources(self.device, self.engine, self.jobs, self.scheduler)
        return complete(runs, Path(self.recipe).name, machines, self.retrain)


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def refuse_failures(failures: list[str]) -> None:
    if failures:
        raise Error(f"not finished: {', '.join(failures)}; the other runs are kept")
