"""`Job`: the data, encoder, seed and initial model of a training, and the key that names it."""

import hashlib
import json
import logging
from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.errors import Error
from deepexhaustive.model.encoders import new_encoder
from deepexhaustive.model.encoders.base import Encoder
from deepexhaustive.model.encoders.lstm import SIZES
from deepexhaustive.model.heads import check_head
from deepexhaustive.own_data.auto_settings import settings_for
from deepexhaustive.own_data.unlabelled import UnlabelledText
from deepexhaustive.own_data.user_corpus import UserCorpus
from deepexhaustive.runs.earlier_formats import earlier_corpora
from deepexhaustive.runs.headers import locate_model
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.runtime.once import Once
from deepexhaustive.settings import Recipe, Settings
from deepexhaustive.text.examples import count_too_long, describe_skipped
from deepexhaustive.text.languages import DEFAULT_LANGUAGE
from deepexhaustive.text.tokens import RECUT
from deepexhaustive.type_selection import TypeSelection
from deepexhaustive.vectors.loading import open_vectors

log = logging.getLogger(__name__)

_BY_DIGEST = {"transformer"}  # settings that name a file, which may move
_ADVICE = "choose a recipe without an encoder, such as tuned, or pretrain one that fits"

Data = TypeVar("Data", Corpus, UnlabelledText)
Begun = Set[tuple[int, str]]  # the seed and the key of each of some stored runs


@dataclass(frozen=True)
class Job(Generic[Data]):
    """One training, on a corpus or on unlabelled text.

    `start` is the initial model or pretrained encoder, if any. Of its types, those that `types`
    selects are kept.
    """

    data: Data
    encoder: Encoder
    seed: int = 1
    start: SavedModel | None = None
    language: str = DEFAULT_LANGUAGE
    types: TypeSelection | None = field(default=None, kw_only=True)

    @property
    def settings(self) -> Settings:
        return self.encoder.settings

    def changed(self, **changes: Any) -> "Job[Data]":
        """The same job under other settings."""
        settings = self.settings.changed(changes)
        return replace(self, encoder=replace(self.encoder, settings=settings))

    @cached_property
    def facts(self) -> dict[str, Any]:
        """Everything that determines the result, except the cap on epochs and the code."""
        settings = asdict(self.settings) | {"head": self.settings.head_name}
        del settings["epochs"]
        return {
            **settings,
            **{name: _digest_in(each) for name, each in self.encoder.resources.items()},
            "data": self.data.digest,
            "tokeniser": self.data.tokeniser,
            "seed": self.seed,
            "language": self.language,
            "start": self.start and self.start.about.key,
            "passes": self.data.passes if isinstance(self.data, UnlabelledText) else None,
        }

    @cached_property
    def key(self) -> str:
        """A digest of the facts. Stored runs are found by it, so its parts never change."""
        facts, settings = self.facts, self.settings.differences()
        parts: list[object] = [facts["data"], facts["vectors"], self.seed]
        if facts["passes"]:
            return _digest([*parts, facts["passes"], settings])
        settings.pop("epochs", None)
        parts.append(settings | {name: facts[name] for name in settings.keys() & _BY_DIGEST})
        if self.start:
            parts.append([self.start.about.key, self.start.about.best_epoch])
        if self.start and self.start.labels.types and self.types:
            parts.append(self.types.pairs)
        if self.language != DEFAULT_LANGUAGE:
            parts.append(self.language)
        return _digest(parts)

    def is_among(self, begun: Begun) -> bool:
        """Whether any of the stored runs is of this job, whatever its seed."""
        seeds = {seed for seed, _ in begun}
        return any((seed, replace(self, seed=seed).key) in begun for seed in seeds)


def make_job(
    data: Corpus | UserCorpus | UnlabelledText,
    recipe: Recipe,
    seed: int = 1,
    start: SavedModel | None = None,
    once: Once | None = None,
) -> Job[Any]:
    """Load a recipe's vectors and encoder, and choose the settings that depend on the data.

    `start` is a model to fine-tune. Without one, the job starts from the recipe's, if any.
    Jobs that share `once` open each file, cut each corpus and give each warning only once.
    """
    once = once or Once()
    check_head(recipe.settings)
    vectors = None if start else once(open_vectors, recipe.vectors)
    if isinstance(data, UnlabelledText):
        return Job(data, new_encoder(recipe.settings, vectors, None), seed, None, data.language)
    start = start or _start_of(recipe, once)
    encoder = new_encoder(recipe.settings, vectors, start.encoder if start else None)
    if start:
        _check_resources(start, encoder)
    if isinstance(data, Corpus):
        return Job(data, encoder, seed, start)

    known = start.labels.types if start else ()
    tokeniser = start.tokeniser if start and known else once(data.suitable_tokeniser)
    corpus, skipped = once(data.prepare, tokeniser.removesuffix(RECUT) + RECUT, known)
    job = Job(corpus, encoder, seed, start, data.language, types=data.types)
    job = job.changed(**settings_for(corpus.train, recipe, data.selected(known)))
    for warning in _lost_mentions(job, skipped.copy()):
        once(log.warning, "%s", warning)
    size = job.settings.max_region
    if not any(end - first <= size for e in corpus.train for first, end, _ in e.spans):
        raise Error(f"{data.splits[0].name}: none of its mentions can be learned")
    return job


def job_of_earlier_release(
    begun: Begun, own: UserCorpus, recipe: Recipe, start: SavedModel | None, once: Once
) -> Job[Corpus] | None:
    """The job that an earlier release made of this corpus and recipe, if a seed of it is `begun`.

    Those releases cut a user's corpus by other rules, and took no settings from it.
    """
    if not begun:
        return None
    job = make_job(Corpus("", "", [], [], []), recipe, start=start, once=once)
    for corpus in once(earlier_corpora, own, start.tokeniser if start else None):
        if (earlier := replace(job, data=corpus, language=own.language)).is_among(begun):
            once(
                log.warning,
                "an earlier release began this run, so it keeps that release's recipe, tokens "
                "and types; --retrain trains it by today's better rules",
            )
            return earlier
    return None


def _lost_mentions(job: Job[Corpus], skipped: Counter[str]) -> Iterator[str]:
    size, start = job.settings.max_region, job.start
    for split in job.data.splits.values():
        count_too_long(split, size, skipped)
    if warning := describe_skipped(skipped):
        yield warning
    if start and start.labels.types and size < start.settings.max_region:
        yield (
            f"the region size falls from {start.settings.max_region} to {size}, "
            "so longer mentions of the model's types are lost"
        )


def _check_resources(start: SavedModel, encoder: Encoder) -> None:
    advice = "keep what it has, or train a new model" if start.labels.types else _ADVICE
    for name, had in start.encoder.resources.items():
        given = encoder.resources.get(name, "none")
        if _digest_in(had) != _digest_in(given):
            raise Error(f"{start.path} was trained with the {name} {had}, not {given}; {advice}")


def _start_of(recipe: Recipe, once: Once) -> SavedModel | None:
    if recipe.init is None:
        return None
    if not recipe.init.exists():
        raise Error(f"{recipe.init} does not exist; `deepexhaustive pretrain` makes an encoder")
    start = once(SavedModel.load, locate_model(recipe.init))
    for name in SIZES:
        if (had := getattr(start.settings, name)) != (given := getattr(recipe.settings, name)):
            raise Error(f"{start.path} was trained with {name}={had}, not {given}; {_ADVICE}")
    return start


def _digest_in(signature: str) -> str:
    return signature.rpartition("#")[2]


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]
