"""A run is one seed of one experiment. Its folder's name makes it shared by all tables."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.errors import Error
from deepexhaustive.model.file import SavedModel, load_start
from deepexhaustive.settings import BEYOND_THE_PAPER, Settings, load_recipe
from deepexhaustive.text.languages import DEFAULT_LANGUAGE
from deepexhaustive.training.job import Job
from deepexhaustive.training.record import Record
from deepexhaustive.vectors.reading import open_vectors
from deepexhaustive.vectors.table import Vectors
from reproduce.runs import catalogue
from reproduce.runs.experiment import (
    Experiment,
    as_overrides,
    blaming,
    in_file_name,
    read_experiments,
)


@dataclass(frozen=True, eq=False)
class Run:
    """All that a worker needs: the sentences themselves, but only the name of the vectors."""

    experiment: Experiment
    seed: int
    corpus: Corpus
    folder: Path

    @property
    def label(self) -> str:
        return f"{self.experiment.name} seed {self.seed}"

    def train(
        self, *, device: str, engine: str | None, in_worker: bool, retrain: bool = False
    ) -> Record:
        from deepexhaustive.training.run import run  # Chainer takes long to import

        experiment, vectors = self.experiment, open_vectors(self.experiment.recipe.vectors)
        return run(
            _job(experiment, self.corpus, self.seed, vectors, _start(experiment, vectors)),
            self.folder,
            device=device,
            engine=engine,
            threads=1 if in_worker else None,
            progress=not in_worker,
            label=self.label,
            retrain=retrain,
        )


def plan(
    experiments: Iterable[str],
    recipe: str,
    seeds: int = 1,
    epochs: int | None = None,
    vectors: str | None = None,
    out: Path = Path(),
    settings: Mapping[str, Any] | None = None,
) -> dict[Run, Job]:
    """Seeds 1 to `seeds` of some of the project's experiments, with `settings` changed in each."""
    files = list(map(catalogue.experiment_file, experiments))
    rows = read_experiments(files, recipe, as_overrides(settings or {}, epochs, vectors), seeds)
    if recipe not in BEYOND_THE_PAPER:  # paper.toml may have been edited
        # A row such as "size = 10" relies on the recipe for what the other rows change.
        varied = {name for row in rows for name in row.file_settings}
        if clash := varied & load_recipe(recipe).settings.differences().keys():
            raise Error(f"the rows differ in {min(clash)}, so {recipe} cannot change it")
    return plan_runs(rows, seeds, out)


def plan_runs(experiments: Iterable[Experiment], seeds: int, out: Path) -> dict[Run, Job]:
    """Seeds 1 to `seeds` of each experiment. Runs that train alike get the same folder."""
    experiments = list(experiments)
    for settings in {each.recipe.settings for each in experiments}:
        if settings.head != "auto":
            from deepexhaustive.model.heads import check_head  # Chainer takes long to import

            check_head(settings)
    out, open_once = out.absolute(), cache(open_vectors)
    folders = {path.name.rpartition("-seed")[2]: path for path in sorted(out.glob("*-seed*"))}
    runs, loaded = {}, catalogue.load_corpora(experiments)
    for experiment in loaded:
        settings, name = experiment.recipe.settings, in_file_name(experiment.file.stem)[:60]
        corpus, vectors = loaded[experiment], open_once(experiment.recipe.vectors)
        start = _start(experiment, vectors)
        for seed in range(1, seeds + 1):
            job = _job(experiment, corpus, seed, vectors, start)
            ending = f"{seed}-{job.key}{_cap_in_name(settings)}"
            folder = folders.setdefault(ending, out / f"{name}-seed{ending}")
            runs[Run(experiment, seed, corpus, folder)] = job
    return runs


def _job(
    experiment: Experiment, corpus: Corpus, seed: int, vectors: Vectors, start: SavedModel | None
) -> Job:
    source = experiment.corpus
    language = DEFAULT_LANGUAGE if isinstance(source, str) else source.language
    return Job(corpus, experiment.recipe.settings, seed, vectors, start, language)


def _start(experiment: Experiment, vectors: Vectors) -> SavedModel | None:
    with blaming(experiment.file):
        return load_start(experiment.recipe.init, experiment.recipe.settings, vectors)


def _cap_in_name(settings: Settings) -> str:
    """A key leaves out the cap on epochs, so a folder's name gives any but the usual one."""
    recipes = (load_recipe(name).settings for name in BEYOND_THE_PAPER)
    usual = next((r for r in recipes if replace(settings, epochs=r.epochs) == r), Settings())
    return "" if settings.epochs == usual.epochs else f"-epochs{settings.epochs}"
