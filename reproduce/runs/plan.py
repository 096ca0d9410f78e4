"""A run is one seed of one experiment. Its folder's name makes it shared by all tables."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.settings import Settings
from deepexhaustive.training.job import Job
from deepexhaustive.training.record import Record
from deepexhaustive.vectors.reading import open_vectors
from reproduce.runs import catalogue


@dataclass(frozen=True, eq=False)
class Run:
    """All that a worker needs: the sentences themselves, but only the name of the vectors."""

    experiment: str
    seed: int
    corpus: Corpus
    settings: Settings
    vectors: str
    folder: Path

    @property
    def label(self) -> str:
        return f"{self.experiment} seed {self.seed}"

    def train(self, *, device: str, engine: str | None, in_worker: bool) -> Record:
        from deepexhaustive.training.run import run  # Chainer takes long to import

        return run(
            Job(self.corpus, self.settings, self.seed, open_vectors(self.vectors)),
            self.folder,
            device=device,
            engine=engine,
            threads=1 if in_worker else None,
            progress=not in_worker,
            label=self.label,
        )


def plan(
    experiments: Iterable[str],
    recipe: str,
    seeds: int = 1,
    epochs: int | None = None,
    vectors: str | None = None,
    out: Path = Path(),
) -> dict[Run, Job]:
    """Seeds 1 to `seeds` of each experiment. Paths are absolute, for workers that run elsewhere."""
    if vectors and Path(vectors).is_file():
        vectors = str(Path(vectors).absolute())
    runs, open_once = {}, cache(open_vectors)
    for name in experiments:
        experiment = catalogue.load_experiment(name, recipe, epochs)
        corpus, settings = catalogue.load_corpus(experiment.corpus), experiment.recipe.settings
        source = vectors or experiment.recipe.vectors
        cap = f"-epochs{epochs}" if epochs else ""
        for seed in range(1, seeds + 1):
            job = Job(corpus, settings, seed, open_once(source))
            folder = out.absolute() / f"{name}-seed{seed}-{job.key}{cap}"
            runs[Run(name, seed, corpus, settings, source, folder)] = job
    return runs
