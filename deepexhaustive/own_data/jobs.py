"""What a user's data decides: its language, the recipe, and some of that recipe's settings."""

import logging
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.model.encoder import SIZES
from deepexhaustive.own_data.dev_split import SMALL_CORPUS, make_folds
from deepexhaustive.own_data.user_corpus import UserCorpus
from deepexhaustive.recipes import Recipe, load_recipe
from deepexhaustive.runs import earlier_formats
from deepexhaustive.runs.fine_tuning import USUAL_REHEARSAL
from deepexhaustive.runs.job import Job, make_job
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.settings import MAX_REGION, Overlaps
from deepexhaustive.text.examples import Example, count_too_long, describe_skipped
from deepexhaustive.text.languages import DEFAULT_LANGUAGE
from deepexhaustive.text.tokens import DEFAULT_TOKENISER, RETOKENISE, TOKENISERS
from deepexhaustive.vectors.loading import open_vectors

log = logging.getLogger(__name__)

COVERED = 0.995  # of the training mentions, by the region size
STRAY_OVERLAPS = 0.002  # this share of a flat corpus's mentions may overlap by mistake
ENOUGH_TO_FLATTEN = 1000  # mentions; fewer do not make a nested initial model flat

# On a small corpus the network is unsure, and needs many small steps and a lower threshold. Over a
# transformer, it also overfits unless it is narrower and has more dropout.
SMALL_SCHEDULE = {"batch_size": 8, "min_epoch_steps": 250, "patience": 2, "threshold": 0.3}
SMALL_OVER_A_TRANSFORMER = {
    "lstm_units": 96,
    "character_units": 25,
    "learning_rate": 0.004,
    "input_dropout": 0.5,
    "lstm_dropout": 0.6,
    "word_dropout": 0.5,
    "transformer_scale": 0.4,
}
# Fewer sentences than this are learned better by fine-tuning the transformer, which then is the
# only input. The schedule is fixed, since there is no time for enough folds to choose an epoch.
TINY_CORPUS = 300
TINY_FINE_TUNING = {
    "transformer_rate": 8e-5,
    "batch_size": 8,
    "min_epoch_steps": 280,
    "epochs": 1,
    "characters": False,
    "min_word_count": 1000,
    "lstm_units": 200,
    "input_dropout": 0.2,
    "lstm_dropout": 0.2,
    "boundary_smoothing": 0.0,
    "threshold": 0.6,
}
SMALL_SETTINGS = tuple(TINY_FINE_TUNING | SMALL_SCHEDULE | SMALL_OVER_A_TRANSFORMER)

# A word is biomedical if its vector is nearer to the first of these lists than to the second.
_BIOMEDICAL_WORDS = (
    "gene protein mutation receptor enzyme cell tissue tumor disease syndrome infection patients "
    "therapy drug dose bacteria species serum"
)
_GENERAL_WORDS = (
    "said people time way city government company house year work system problem information "
    "language world money"
)
# Such words are 37% to 60% of biomedical titles and abstracts, and under 20% of novels, manuals
# and other sciences' abstracts. The 100 commonest words are not counted.
BIOMEDICAL_SHARE, _COMMONEST_WORDS = 0.28, 100
_PASSAGE, _MOST_PASSAGES = 300, 200  # characters that tell a language, and how many are sampled

StoredRuns = Set[tuple[int, str]]  # the seed and the key of each
_NO_CORPUS = Corpus("", "", [], [], [])


def language_of(documents: Sequence[Document]) -> str:
    """The code of the language of most of the text."""
    import py3langid  # its model takes half a second to load

    text = " ".join(document.text for document in documents)
    starts = range(0, len(text), max(_PASSAGE, len(text) // _MOST_PASSAGES))
    votes: Counter[str] = Counter()
    for passage in (text[start : start + _PASSAGE] for start in starts):
        language = py3langid.classify(passage)[0]
        # Terse English is sometimes taken for Nigerian Pidgin, or for no language at all.
        votes[DEFAULT_LANGUAGE if language in ("pcm", "zxx") else language] += len(passage)
    return max(votes, key=votes.__getitem__)


def is_biomedical(documents: Sequence[Document]) -> bool:
    """Whether English text is biomedical, judging by the bundled vectors of its words."""
    vectors, tokeniser = open_vectors("medline-subwords"), TOKENISERS[DEFAULT_TOKENISER]

    def directions(words: Sequence[str]) -> np.ndarray:
        found = vectors.look_up(words)
        return np.asarray(found / np.linalg.norm(found, axis=1, keepdims=True))

    counts = Counter(word.lower() for d in documents for word in tokeniser.findall(d.text))
    words = [w for w in counts if w.isalpha() and vectors.rows.get(w, 0) >= _COMMONEST_WORDS]
    biomedical, general = (
        directions(each.split()).mean(axis=0) for each in (_BIOMEDICAL_WORDS, _GENERAL_WORDS)
    )
    is_nearer = vectors.look_up(words) @ (biomedical - general) > 0
    occurrences = np.array([counts[word] for word in words])
    return bool(occurrences[is_nearer].sum() > BIOMEDICAL_SHARE * occurrences.sum())


def best_recipe(own: UserCorpus, changes: Mapping[str, Any], has_vectors: bool) -> tuple[str, str]:
    """The name of the best recipe that allows the user's changes and vectors, and the reason."""
    is_english = own.language == "en"
    over_transformer = "transformer" if is_english else "multilingual"
    if changes.get("transformer", "none") != "none" or changes.get("transformer_rate"):
        return over_transformer, "a transformer is asked for"
    if has_vectors:
        return "tuned", "vectors are given"
    if not (is_english and is_biomedical(own.splits[0].documents)):
        name = "tuned" if "transformer" in changes else f"fast-{over_transformer}"
        return name, f"the text is {'general' if is_english else 'not'} English"
    encoder = load_recipe("pretrained").settings
    for name in SIZES:
        if name in changes and changes[name] != getattr(encoder, name):
            return "tuned", f"the pretrained encoder has another value of {name}"
    return "pretrained", "the text is biomedical English"


def job_for(
    own: UserCorpus, recipe: Recipe, seed: int = 1, initial: SavedModel | None = None
) -> Job:
    """The job that trains a recipe on a user's corpus, with the settings that the data decides.

    `initial` is a model to fine-tune. Without one, the job starts from the recipe's, if any.
    """
    job, skipped = _prepared_job(own, recipe, seed, initial)
    train, known = job.data.train, _known(job, own)
    # A mention that is left out decides neither the region size nor whether mentions nest.
    size = _region_size(_up_to(_longest_credible(train), train), recipe)
    learned = _up_to(size, train)
    job = job.changed(max_region=size, overlaps=_overlaps(learned, recipe, known))
    if "rehearsal" not in recipe.fixed:
        job = job.changed(rehearsal=USUAL_REHEARSAL if known else 0)
    for warning in _lost_mentions(job, skipped.copy()):
        own.warn_once(warning)
    if not any(example.spans for example in learned):
        raise Error(f"{own.splits[0].name}: none of its mentions can be learned")
    if job.data.dev:
        return job
    # Fine-tuning soon learns what it can, so the choice of its epoch is not worth several folds.
    return replace(job, folds=make_folds(train)[: 1 if known else None])


def suited_to_its_size(job: Job, recipe: Recipe) -> Job:
    """On a small corpus, change the settings that the user has not given."""
    if len(job.data.train) >= SMALL_CORPUS or job.settings.transformer_rate:
        return job
    small = SMALL_SCHEDULE | {"epochs": 4 + len(job.data.train) // 150}
    is_ours = recipe.fixed.isdisjoint({"transformer", "transformer_rate"})
    if job.settings.has_transformer and is_ours and len(job.data.train) < TINY_CORPUS:
        job, small = replace(job, folds=job.folds[:1]), dict(TINY_FINE_TUNING)
    elif job.settings.has_transformer:
        small |= SMALL_OVER_A_TRANSFORMER
    return job.changed(**{name: small[name] for name in small.keys() - recipe.fixed})


def has_stored_run(job: Job, stored: StoredRuns) -> bool:
    """Whether any of the stored runs is of this job, whatever its seed."""
    seeds = {seed for seed, _ in stored}
    return any((seed, replace(job, seed=seed).key) in stored for seed in seeds)


def job_of_earlier_release(
    stored: StoredRuns, own: UserCorpus, recipe: Recipe, initial: SavedModel | None
) -> Job | None:
    """The job that an earlier release made of this corpus and recipe, if a run of it is stored."""
    for job in _earlier_jobs(own, recipe, initial) if stored else ():
        if has_stored_run(job, stored):
            own.warn_once(
                "an earlier release began this run, so it keeps that release's recipe, tokens "
                "and dev set; --retrain trains it by today's better rules"
            )
            return job
    return None


def _earlier_jobs(own: UserCorpus, recipe: Recipe, initial: SavedModel | None) -> Iterator[Job]:
    """The job of format 2, and then those of format 1."""
    rules = {"dev_split": earlier_formats.hold_out_as_in_format_2, "longest_mention": math.inf}
    with suppress(Error):  # then format 2 refused this corpus too
        job, _ = _prepared_job(own.changed(**rules), recipe, 1, initial)
        job, known = job.changed(max_region=_region_size(job.data.train, recipe)), _known(job, own)
        # Its teacher is gone, so a run that needed one cannot continue.
        if not any(example.unannotated & known for example in job.data.train):
            is_fixed = "overlaps" in recipe.fixed
            for overlaps in [job.settings.overlaps] if is_fixed else get_args(Overlaps):
                yield job.changed(overlaps=overlaps)
    if own.types or own.marks.stated:
        return
    job = make_job(_NO_CORPUS, recipe, initial=initial)
    splits = [split.documents for split in own.splits]
    for corpus in earlier_formats.corpora_of_format_1(
        own.name, splits, own.splits[0].groups, own.language, initial.tokeniser if initial else None
    ):
        yield replace(job, data=corpus, language=own.language)


def _prepared_job(
    own: UserCorpus, recipe: Recipe, seed: int, initial: SavedModel | None
) -> tuple[Job, Counter[str]]:
    """The job under the recipe's own settings, and the mentions that do not fit its tokens."""
    job = make_job(_NO_CORPUS, recipe, seed, initial)
    known = job.initial.labels.types if job.initial else ()
    tokeniser = job.initial.tokeniser if job.initial and known else own.suitable_tokeniser
    corpus, skipped = own.prepare(
        tokeniser.removesuffix(RETOKENISE) + RETOKENISE, job.initial if known else None
    )
    return replace(job, data=corpus, language=own.language, types=own.types), skipped


def _known(job: Job, own: UserCorpus) -> set[str]:
    """The initial model's types that are kept, by their new names."""
    return own.selected(job.initial.labels.types if job.initial else ())


def _lengths(examples: Sequence[Example]) -> list[int]:
    return sorted(end - start for example in examples for start, end, _ in example.spans)


def _up_to(size: int, examples: Sequence[Example]) -> list[Example]:
    """The examples without their mentions of more than `size` tokens."""
    return [replace(e, spans=tuple(s for s in e.spans if s[1] - s[0] <= size)) for e in examples]


def _longest_credible(train: Sequence[Example]) -> int:
    """A single mention that is over twice as long as any other is taken for a slip."""
    lengths = [length for length in _lengths(train) if length <= MAX_REGION]
    return min(2 * max(lengths[-2], 10), MAX_REGION) if len(lengths) > 1 else MAX_REGION


def _region_size(train: Sequence[Example], recipe: Recipe) -> int:
    usual, lengths = recipe.settings.max_region, _lengths(train)
    if "max_region" in recipe.fixed or not lengths:
        return usual
    return max(usual, min(lengths[math.ceil(COVERED * len(lengths)) - 1], MAX_REGION))


def _overlaps(train: Sequence[Example], recipe: Recipe, known: Set[str]) -> str:
    """The setting `overlaps` that allows the nesting in these sentences, and in `known` types."""
    usual = recipe.settings.overlaps
    if "overlaps" in recipe.fixed:
        return usual
    overlapping = total = 0
    for example in train:
        reached = 0
        for start, end in sorted({span[:2] for span in example.spans}):
            overlapping += start < reached
            total, reached = total + 1, max(reached, end)
    if overlapping > STRAY_OVERLAPS * total:
        return usual if usual in ("any", "nested") else "nested"
    is_partial = all(example.unannotated & known for example in train)
    if known and usual != "none" and (is_partial or total < ENOUGH_TO_FLATTEN):
        return usual  # the corpus does not show whether the initial model's types nest
    if usual == "none" and {span[2] for e in train for span in e.spans} <= known:
        return usual
    # Separate flat files of genes and of diseases do not say whether one may contain the other.
    return "other_types" if all(example.unannotated for example in train) else "none"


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
