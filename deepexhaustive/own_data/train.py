"""The public function `train`: from a user's arguments to a job, a run and a tagger."""

import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

from deepexhaustive.devices import choose_device
from deepexhaustive.errors import Error
from deepexhaustive.model.heads import check_head
from deepexhaustive.own_data import auto_settings, messages
from deepexhaustive.own_data.annotated_types import StatedTypes
from deepexhaustive.own_data.jobs import job_for, job_of_earlier_release
from deepexhaustive.own_data.user_corpus import CorpusData, UserCorpus
from deepexhaustive.recipes import Recipe, load_recipe
from deepexhaustive.runs.headers import Origin, locate_model
from deepexhaustive.runs.job import Job
from deepexhaustive.runs.run import RunFolder, RunOptions, run
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.runtime.files import as_path
from deepexhaustive.runtime.user_folders import expand_home
from deepexhaustive.tagging.tagger import Tagger, check_threads
from deepexhaustive.text.languages import DEFAULT_LANGUAGE, checked_language
from deepexhaustive.text.tokens import RECUT
from deepexhaustive.transformer.encoder import TransformerEncoder
from deepexhaustive.transformer.hub import HubUnreachable
from deepexhaustive.type_selection import Types, TypeSelection

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]


def train(
    data: CorpusData,
    out: PathLike,
    *,
    dev: CorpusData | None = None,
    format: str | None = None,
    recipe: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    vectors: PathLike | None = None,
    init: PathLike | None = None,
    transformer: PathLike | None = None,
    types: Types | None = None,
    marks: str | Mapping[Any, str | Sequence[str]] | None = None,
    seed: int = 1,
    epochs: int | None = None,
    region_size: int | None = None,
    language: str | None = None,
    skip_bad: bool = False,
    tag_names: Sequence[str] | None = None,
    retrain: bool = False,
    device: str = "auto",
    engine: str | None = None,
    threads: int | None = None,
) -> Tagger:
    """Train `out/model.safetensors`, or resume doing so, and return its tagger.

    `data` and `dev` are a file or folder, a list of them, or documents. Without `dev`, a tenth of
    the documents is held out. `recipe` is a bundled recipe or a TOML file, by default the best for
    the data, and `settings` changes it. A model named by `init` brings its own recipe and vectors.
    `transformer` is a name on the Hugging Face hub, or a folder.
    `types` keeps and renames types, and `marks` says which types each file marks.
    """
    if not isinstance(seed, Integral) or seed < 0:
        raise Error("the seed must be a whole number, and not negative")
    check_threads(threads)
    folder = RunFolder(expand_home(as_path(out)))
    if init is not None and (recipe or vectors):
        raise Error("a model to fine-tune brings its own recipe and vectors; give neither")
    start = None if init is None else SavedModel.load(locate_model(_name(init)))
    changes = _changes(
        settings, epochs=epochs, max_region=region_size, transformer=_name(transformer)
    )
    request = _Request(_name(recipe), _name(vectors), changes, start, int(seed))
    check_head(request.usual_recipe.settings)
    if language is None:
        language = start.language if start else DEFAULT_LANGUAGE
    else:
        language = checked_language(language)
    selection = None if types is None else TypeSelection.parse(types)
    own = UserCorpus(
        data, dev, None, format, skip_bad, tag_names, selection, StatedTypes.parse(marks), language
    )

    origins = _origins(folder.replacement) + ([] if retrain else _origins(folder))
    job, chosen, why = request.choose(own, origins)
    _protect_start(job, folder)
    if isinstance(job.encoder, TransformerEncoder):
        job.encoder.check_folder(folder.path)
    messages.announce(job, chosen, changes, why)
    messages.warn_of_low_coverage(job)

    device = choose_device(str(device), transformer=job.settings.has_transformer)
    record = run(job, folder.path, RunOptions(device, engine, threads, retrain))
    assert record
    if isinstance(job.encoder, TransformerEncoder):
        job.encoder.copy_files(folder.path)
    tagger = Tagger.load(folder.model, device=device, engine=engine, threads=threads)
    messages.report_result(record, tagger, job.data)
    return tagger


@dataclass(frozen=True)
class _Request:
    """The arguments of `train` that decide the recipe."""

    recipe: str | None
    vectors: str | None
    changes: dict[str, Any]
    start: SavedModel | None
    seed: int

    @cached_property
    def usual_recipe(self) -> Recipe:
        """The recipe before any look at the data: the named one, that of `init`, or `tuned`."""
        base = _recipe_of(self.start) if self.start else load_recipe(self.recipe or "tuned")
        if self.start or self.recipe or "transformer" in self.changes:
            return self._changed(base)
        return self._changed(base, without="transformer_rate")  # the data chooses its transformer

    def choose(self, own: UserCorpus, origins: Sequence[Origin]) -> tuple[Job, Recipe, str]:
        """The job, its recipe, and why it is that one. A run in `origins` keeps its recipe."""
        usual = self.usual_recipe

        def job_of(recipe: Recipe) -> Job:
            return job_for(own, recipe, self.seed, self.start)

        earlier = {(self.seed, origin.key) for origin in origins if not _has_todays_tokens(origin)}
        if begun := job_of_earlier_release(earlier, own, usual, self.start):
            return replace(begun, seed=self.seed), usual, ""
        if self.start or self.recipe:
            return job_of(usual), usual, ""
        documents = own.splits[0].documents
        name, why = auto_settings.best_recipe(
            documents, own.language, self.changes, bool(self.vectors)
        )
        best = self._changed(load_recipe(name))
        is_asked_for = "transformer" in self.changes or best.settings.transformer_rate
        if not best.settings.has_transformer or is_asked_for:
            return job_of(best), best, why
        if origins and (job := job_of(usual)).key in {origin.key for origin in origins}:
            return job, usual, "this run was begun without a transformer"
        try:
            return job_of(best), best, why
        except HubUnreachable as error:
            log.warning("%s; the recipe tuned is used, which is less accurate", error)
            return job_of(usual), usual, "the hub cannot be reached"

    def _changed(self, recipe: Recipe, without: str = "") -> Recipe:
        changes = {name: value for name, value in self.changes.items() if name != without}
        return replace(recipe.changed(changes), vectors=self.vectors or recipe.vectors)


def _name(path: PathLike | None) -> str | None:
    if path is None:
        return None
    as_path(path)  # only to check it, since a Path drops the "./" of "./genia"
    return os.fspath(path)


def _changes(settings: Mapping[str, Any] | None, **own_arguments: Any) -> dict[str, Any]:
    """Merge into `settings` those that `train` also takes as arguments, such as `epochs`."""
    if not isinstance(settings, Mapping | None):
        raise Error("settings must be a dictionary, such as {'lstm_units': 300}")
    changes = dict(settings or {})
    for name, value in own_arguments.items():
        if value is not None and changes.setdefault(name, value) != value:
            raise Error(f"{name} is given twice, as {value} and as {changes[name]}")
    return changes


def _recipe_of(start: SavedModel) -> Recipe:
    """A model's settings, under the usual cap on epochs."""
    base = load_recipe("tuned" if start.settings.hidden_units else "paper")
    settings = replace(start.settings, epochs=base.settings.epochs)
    return replace(base, settings=settings, name=f"that of {start.path}")


def _origins(folder: RunFolder) -> list[Origin]:
    with suppress(Error):  # the run itself reports a damaged file
        return folder.origins
    return []


def _has_todays_tokens(origin: Origin) -> bool:
    return str(origin.facts.get("tokeniser")).endswith(RECUT)


def _protect_start(job: Job, folder: RunFolder) -> None:
    """Refuse to overwrite the initial model, without which a run could not resume."""
    start = job.initial.path if job.initial else None
    for model in (folder.model, folder.replacement.model):
        if start and model.exists() and model.samefile(start):
            raise Error(
                f"{model} is the model to start from, so it cannot be replaced; "
                "choose another --out"
            )
