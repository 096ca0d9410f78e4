"""What to train. One function makes a job for `train`, `pretrain` and `reproduce` alike."""

import hashlib
import json
import logging
from collections.abc import Container
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.corpora.earlier_releases import earlier_corpora
from deepexhaustive.corpora.own import OwnCorpus
from deepexhaustive.corpora.unlabelled import UnlabelledText
from deepexhaustive.errors import Error
from deepexhaustive.model.encoders import new_encoder
from deepexhaustive.model.encoders.base import Encoder
from deepexhaustive.model.encoders.lstm import SIZES
from deepexhaustive.model.file import locate_model
from deepexhaustive.model.heads import check_head
from deepexhaustive.model.saved import SavedModel
from deepexhaustive.settings import Recipe, Settings
from deepexhaustive.text.examples import count_too_long, warn_about
from deepexhaustive.text.languages import DEFAULT_LANGUAGE
from deepexhaustive.text.tokens import RECUT
from deepexhaustive.training.defaults import settings_for
from deepexhaustive.type_selection import TypeSelection

log = logging.getLogger(__name__)

_BY_DIGEST = {"transformer"}  # settings that name a file, which may move
_ADVICE = "choose a recipe without an encoder, such as tuned, or pretrain one that fits"

Data = TypeVar("Data", Corpus, UnlabelledText)


@dataclass(frozen=True)
class Job(Generic[Data]):
    """One training, on a corpus or on unlabelled text.

    It begins with the weights of `start`, if there is one, and keeps those of its types that
    `types` selects.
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
        """All that decides the result, up to the cap on epochs and the code."""
        settings = asdict(self.settings) | {"head": self.settings.head_name}
        del settings["epochs"]
        return {
            **settings,
            **{name: _digest_in(each) for name, each in self.encoder.resources.items()},
            "data": self.data.digest,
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


def make_job(
    data: Corpus | OwnCorpus | UnlabelledText,
    recipe: Recipe,
    seed: int = 1,
    start: SavedModel | None = None,
) -> Job[Any]:
    """Open what a recipe names, and take from a user's corpus the settings that it leaves open.

    `start` is a model to fine-tune. Without one, the job starts from the recipe's, if any.
    """
    check_head(recipe.settings)
    if isinstance(data, UnlabelledText):
        return Job(
            data, new_encoder(recipe.settings, recipe.vectors, None), seed, None, data.language
        )
    vectors, start = (None, start) if start else (recipe.vectors, _start_of(recipe))
    encoder = new_encoder(recipe.settings, vectors, start.encoder if start else None)
    for name, had in start.encoder.resources.items() if start else ():
        given = encoder.resources.get(name, "none")
        if start and _digest_in(had) != _digest_in(given):
            raise Error(f"{start.path} was trained with the {name} {had}, not {given}; {_ADVICE}")
    if isinstance(data, Corpus):
        return Job(data, encoder, seed, start)

    known = start.labels.types if start else ()
    tokeniser = start.tokeniser if start and known else data.suitable_tokeniser()
    corpus, skipped = data.prepare(tokeniser.removesuffix(RECUT) + RECUT, known)
    job = Job(corpus, encoder, seed, start, data.language, types=data.types)
    job = job.changed(**settings_for(corpus.train, recipe))
    size, skipped = job.settings.max_region, skipped.copy()
    for split in corpus.splits.values():
        count_too_long(split, size, skipped)
    warn_about(skipped)
    if not any(end - first <= size for e in corpus.train for first, end, _ in e.spans):
        raise Error(f"{data.splits[0].name}: none of its mentions can be learned")
    if start and known and size < start.settings.max_region:
        log.warning(
            "the region size falls from %d to %d, so longer mentions of the model's types are lost",
            *(start.settings.max_region, size),
        )
    return job


def begun_earlier(
    keys: Container[str], own: OwnCorpus, recipe: Recipe, seed: int, start: SavedModel | None = None
) -> Job[Corpus] | None:
    """What an earlier release's `make_job` gave, if one of `keys` is its key.

    Those releases cut a user's corpus by other rules, and took no settings from it.
    """
    job = make_job(Corpus("", "", [], [], []), recipe, seed, start)
    for corpus in earlier_corpora(own, start.tokeniser if start else None):
        if (earlier := replace(job, data=corpus, language=own.language)).key in keys:
            log.warning(
                "an earlier release began this run, so it keeps that release's recipe, tokens "
                "and types; --retrain trains it by today's better rules"
            )
            return earlier
    return None


def _start_of(recipe: Recipe) -> SavedModel | None:
    if recipe.init is None:
        return None
    if not recipe.init.exists():
        raise Error(f"{recipe.init} does not exist; `deepexhaustive pretrain` makes an encoder")
    start = SavedModel.load(locate_model(recipe.init))
    for name in SIZES:
        if (had := getattr(start.settings, name)) != (given := getattr(recipe.settings, name)):
            raise Error(f"{start.path} was trained with {name}={had}, not {given}; {_ADVICE}")
    return start


def _digest_in(signature: str) -> str:
    return signature.rpartition("#")[2]


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]
