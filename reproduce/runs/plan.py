"""Plan the runs of experiments: one for each seed, in a folder that all tables share."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.devices.backend import choose_engine
from deepexhaustive.errors import Error
from deepexhaustive.recipes import BEYOND_THE_PAPER, Recipe, load_recipe
from deepexhaustive.runs.job import Job, make_job
from deepexhaustive.runs.probe import Probe
from deepexhaustive.runs.record import Record
from deepexhaustive.runs.run import SCRATCH_NAME, RunFolder, RunOptions, run
from deepexhaustive.settings import Settings
from deepexhaustive.type_selection import TypeSelection
from reproduce.runs import catalogue
from reproduce.runs.experiment import Experiment, as_overrides, in_file_name, read_experiments


@dataclass(frozen=True, eq=False)
class Run:
    """All that a worker needs: the sentences themselves, but only the name of the vectors.

    `recipe` has the settings that the data decided. `record` is there if the run is finished.
    """

    experiment: Experiment
    seed: int
    corpus: Corpus
    recipe: Recipe
    language: str
    types: TypeSelection | None
    folder: Path
    record: Record | None

    @property
    def label(self) -> str:
        return f"{self.experiment.name} seed {self.seed}"

    def train(self, options: RunOptions) -> Record:
        job = make_job(self.corpus, self.recipe, self.seed)
        job = replace(job, language=self.language, types=self.types)
        options = replace(options, label=self.label, scratch=self.folder.parent / SCRATCH_NAME)
        record = run(job, self.folder, options)
        assert record
        return record


def plan(
    experiments: Iterable[str],
    recipe: str,
    seeds: int = 1,
    epochs: int | None = None,
    vectors: str | None = None,
    out: Path = Path(),
    settings: Mapping[str, Any] | None = None,
    engine: str | None = None,
    retrain: bool = False,
) -> list[Run]:
    """Seeds 1 to `seeds` of some of the project's experiments, with `settings` changed in each."""
    files = list(map(catalogue.experiment_file, experiments))
    rows = read_experiments(files, recipe, as_overrides(settings or {}, epochs, vectors), seeds)
    if recipe not in BEYOND_THE_PAPER:  # paper.toml may have been edited
        # A row such as "size = 10" relies on the recipe for what the other rows change.
        varied = {name for row in rows for name in row.file_settings}
        if clash := varied & load_recipe(recipe).settings.differences().keys():
            raise Error(f"the rows differ in {min(clash)}, so {recipe} cannot change it")
    return plan_runs(rows, seeds, out, engine, retrain)


def plan_runs(
    experiments: Iterable[Experiment],
    seeds: int,
    out: Path,
    engine: str | None = None,
    retrain: bool = False,
) -> list[Run]:
    """Seeds 1 to `seeds` of each experiment. Runs that train alike get the same folder."""
    out, runs = out.absolute(), []
    folders = {path.name.rpartition("-seed")[2]: path for path in sorted(out.glob("*-seed*"))}
    named = (re.match(r"([0-9]+)-(\w+)", ending) for ending in folders)
    begun = {(int(name[1]), name[2]) for name in named if name and not retrain}
    for experiment in experiments:
        first = catalogue.first_job(experiment, begun)
        code = Probe(first, choose_engine(engine))
        recipe = replace(experiment.recipe, settings=first.settings)
        stem = out / in_file_name(experiment.file.stem)[:60]
        cap = _cap_in_name(experiment.recipe.settings)
        for seed in range(1, seeds + 1):
            job = replace(first, seed=seed)
            folder, record = _folder_for(job, code, folders, stem, cap), None
            with suppress(Error):  # training reports a damaged file, and costs no other run
                record = folder.finished_record(job)
            parts = (job.data, recipe, job.language, job.types, folder.path, record)
            runs.append(Run(experiment, seed, *parts))
    return runs


def _folder_for(job: Job, code: Probe, folders: dict[str, Path], stem: Path, cap: str) -> RunFolder:
    """The folder for this job under the current code. Runs of edited code get separate ones."""
    usual = f"{job.seed}-{job.key}{cap}"
    for ending, path in folders.items():
        if ending.partition("-code")[0] == usual:
            folder = RunFolder(path)
            try:
                is_empty = not folder.origins
            except Error:  # training reports a damaged file
                return folder
            if is_empty or not folder.differences(job, code):
                return folder
    endings = (f"{usual}-code{number}" if number > 1 else usual for number in count(1))
    free = next(ending for ending in endings if ending not in folders)
    return RunFolder(folders.setdefault(free, Path(f"{stem}-seed{free}")))


def _cap_in_name(settings: Settings) -> str:
    """A key leaves out the cap on epochs, so a folder's name gives any but the usual one."""
    recipes = (load_recipe(name).settings for name in BEYOND_THE_PAPER)
    usual = next((r for r in recipes if replace(settings, epochs=r.epochs) == r), Settings())
    return "" if settings.epochs == usual.epochs else f"-epochs{settings.epochs}"
