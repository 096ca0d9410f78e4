"""Find the experiments whose dev or test text is in their training data."""

from collections.abc import Iterable
from pathlib import Path

from deepexhaustive.scoring.fingerprints import (
    Overlap,
    fingerprint,
    training_fingerprint,
    training_overlap,
)
from reproduce.runs import catalogue
from reproduce.runs.experiment import Experiment


def training_overlaps(experiments: Iterable[Experiment]) -> dict[Experiment, dict[str, Overlap]]:
    """By split. The sentences that a start was trained on count as training data too."""
    by_data: dict[tuple[str, Path | None], dict[str, Overlap]] = {}
    found = {}
    for experiment in experiments:
        job = catalogue.first_job(experiment)
        corpus, start = job.data, job.start
        if (data := (corpus.digest, experiment.recipe.init)) not in by_data:
            known = None
            if start:
                known = training_fingerprint(start.training_sentences, start.about.data)
            known = fingerprint((example.words for example in corpus.train), known)
            by_data[data] = {
                split: training_overlap(split, (example.words for example in examples), known)
                for split, examples in (("dev", corpus.dev), ("test", corpus.test))
            }
        found[experiment] = by_data[data]
    return found
