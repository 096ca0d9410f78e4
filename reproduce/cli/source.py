"""The options that say which runs a command works from, and where missing ones are trained."""

import gc
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from deepexhaustive.cli.errors import plain_messages
from deepexhaustive.cli.options import (
    device_option,
    engine_option,
    retrain_option,
    scheduler_option,
    set_option,
)
from deepexhaustive.errors import Error
from deepexhaustive.settings import RECIPES, load_recipe
from deepexhaustive.training.record import Record
from reproduce.runs.experiment import Experiment, as_overrides, read_experiments
from reproduce.runs.results import Recorded, Results, changed_settings, recorded_runs

if TYPE_CHECKING:
    from reproduce.runs.plan import Run

log = logging.getLogger("deepexhaustive.reproduce")

Function = TypeVar("Function", bound=Callable[..., None])

HELP = {"help_option_names": ["-h", "--help"]}
_COUNT: dict[str, Any] = {"type": click.IntRange(min=1), "metavar": "N"}


def run_options(usual_seeds: int = 1) -> Callable[[Function], Function]:
    """Add the options that `RunOptions` takes, except the recipe."""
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
class RunOptions:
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
        with plain_messages():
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
        return results

    @property
    def overrides(self) -> dict[str, Any]:
        return as_overrides(self.settings, self.epochs, self.vectors)

    def read(self, files: Sequence[Path]) -> list[Experiment]:
        """The rows of a user's experiment files."""
        self.check()
        return read_experiments(files, self.recipe, self.overrides, self.seeds or 1)

    def runs_of(
        self, experiments: Sequence[Experiment]
    ) -> tuple[dict[Experiment, list[Record]], list[str]]:
        """Each experiment's finished runs, and the labels of the runs that failed."""
        if self.recorded:
            return {each: recorded_runs(each, self.seeds) for each in experiments}, []
        from reproduce.runs.plan import plan_runs

        rows, seeds = len(experiments), self.seeds or 1
        parts = _counted(rows * seeds, "run"), _counted(rows, "row"), _counted(seeds, "seed")
        log.info("this needs %s (%s × %s)", *parts)
        results = self._complete(plan_runs(experiments, seeds, self.out, self.engine, self.retrain))
        return {each: results.runs(each.name) for each in experiments}, results.failures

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
        from reproduce.runs.training import Machines, complete

        machines = Machines(self.device, self.engine, self.jobs, self.scheduler)
        return complete(runs, Path(self.recipe).name, machines, self.retrain)


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def refuse_failures(failures: list[str]) -> None:
    if failures:
        raise Error(f"not finished: {', '.join(failures)}; the other runs are kept")
