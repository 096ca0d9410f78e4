"""The options that say which records a command works from."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import click

from deepexhaustive.cli.errors import plain_messages
from deepexhaustive.cli.options import device_option, engine_option, scheduler_option
from deepexhaustive.errors import Error
from reproduce.runs.results import Recorded, Results

Function = TypeVar("Function", bound=Callable[..., None])

HELP = {"help_option_names": ["-h", "--help"]}
_COUNT: dict[str, Any] = {"type": click.IntRange(min=1), "metavar": "N"}
_OPTIONS = (
    click.option(
        "--recorded", is_flag=True, help="Use the committed records: no data, no training."
    ),
    click.option("--seeds", **_COUNT, help="Use seeds 1 to N.  [default: 1, or all recorded]"),
    click.option("--epochs", **_COUNT, help="Train for at most N epochs."),
    click.option("--vectors", metavar="FILE", help="A word2vec file.  [default: the bundled ones]"),
    click.option(
        "--out",
        type=click.Path(file_okay=False, path_type=Path),
        default="runs",
        show_default=True,
        help="The folder of runs. Finished ones are reused, and interrupted ones resumed.",
    ),
    click.option("--jobs", **_COUNT, help="Trainings side by side.  [default: one for each core]"),
    scheduler_option,
    device_option,
    engine_option,
)


def source_options(function: Function) -> Function:
    """Add the options that `Source` takes."""
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


@dataclass(frozen=True)
class Source:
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

    @contextmanager
    def results(self, experiments: Iterable[str]) -> Iterator[Results]:
        """Yield what there is, so that it can be shown, and only then fail if a run has failed."""
        with plain_messages():
            results = self._committed() if self.recorded else self._trained(list(experiments))
            gc.disable()  # a third of an analysis would go into searching spans for cycles
            try:
                yield results
            finally:
                gc.enable()
            if results.failures:
                raise Error(f"not finished: {', '.join(results.failures)}; the other runs are kept")

    def _committed(self) -> Results:
        if self.epochs or self.vectors:
            raise Error("--epochs and --vectors change the training, so they exclude --recorded")
        return Recorded(self.recipe, seeds=self.seeds)

    def _trained(self, experiments: list[str]) -> Results:
        from reproduce.runs.plan import plan
        from reproduce.runs.training import Machines, complete

        runs = plan(experiments, self.recipe, self.seeds or 1, self.epochs, self.vectors, self.out)
        machines = Machines(self.device, self.engine, self.jobs, self.scheduler)
        return complete(runs, self.recipe, machines)
