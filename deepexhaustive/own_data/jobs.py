"""The job that trains a recipe on a user's corpus, with the settings that the data decides."""

from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import replace

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.errors import Error
from deepexhaustive.own_data.auto_settings import settings_for
from deepexhaustive.own_data.user_corpus import UserCorpus
from deepexhaustive.recipes import Recipe
from deepexhaustive.runs import earlier_formats
from deepexhaustive.runs.job import Job, make_job
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.text.examples import count_too_long, describe_skipped
from deepexhaustive.text.tokens import RECUT

StoredRuns = Set[tuple[int, str]]  # the seed and the key of each
_NO_CORPUS = Corpus("", "", [], [], [])


def job_for(
    own: UserCorpus, recipe: Recipe, seed: int = 1, initial: SavedModel | None = None
) -> Job:
    """`initial` is a model to fine-tune. Without one, the job starts from the recipe's, if any."""
    job = make_job(_NO_CORPUS, recipe, seed, initial)
    known = job.initial.labels.types if job.initial else ()
    tokeniser = job.initial.tokeniser if job.initial and known else own.suitable_tokeniser
    corpus, skipped = own.prepare(
        tokeniser.removesuffix(RECUT) + RECUT, job.initial if known else None
    )
    job = replace(job, data=corpus, language=own.language, types=own.types)
    job = job.changed(**settings_for(corpus.train, recipe, own.selected(known)))
    for warning in _lost_mentions(job, skipped.copy()):
        own.warn_once(warning)
    size = job.settings.max_region
    if not any(end - first <= size for e in corpus.train for first, end, _ in e.spans):
        raise Error(f"{own.splits[0].name}: none of its mentions can be learned")
    return job


def has_stored_run(job: Job, stored: StoredRuns) -> bool:
    """Whether any of the stored runs is of this job, whatever its seed."""
    seeds = {seed for seed, _ in stored}
    return any((seed, replace(job, seed=seed).key) in stored for seed in seeds)


def job_of_earlier_release(
    stored: StoredRuns, own: UserCorpus, recipe: Recipe, initial: SavedModel | None
) -> Job | None:
    """The job that an earlier release made of this corpus and recipe, if a run of it is stored."""
    if not stored or own.types or own.marks.stated:
        return None
    job = make_job(_NO_CORPUS, recipe, initial=initial)
    splits = [split.documents for split in own.splits]
    for corpus in earlier_formats.corpora_of_format_1(
        own.name, splits, own.splits[0].groups, own.language, initial.tokeniser if initial else None
    ):
        if has_stored_run(earlier := replace(job, data=corpus, language=own.language), stored):
            own.warn_once(
                "an earlier release began this run, so it keeps that release's recipe, tokens "
                "and types; --retrain trains it by today's better rules"
            )
            return earlier
    return None


def _lost_mentions(job: Job, skipped: Counter[str]) -> Iterator[str]:
    size, initial = job.settings.max_region, job.initial
    for split in job.data.splits.values():
        count_too_long(split, size, skipped)
    if warning := describe_skipped(skipped):
        yield warning
    if initial and initial.labels.types and size < initial.settings.max_region:
        yield (
            f"the region size falls from {initial.settings.max_region} to {size}, "
            "so longer mentions of the model's types are lost"
        )
