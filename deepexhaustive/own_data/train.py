"""The public function `train`: choose a job for the user's arguments, run it, and report on it."""

import logging
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.devices import choose_device
from deepexhaustive.errors import Error
from deepexhaustive.model.encoder import Encoder
from deepexhaustive.model.heads import check_head
from deepexhaustive.own_data import jobs
from deepexhaustive.own_data.annotated_types import StatedTypes
from deepexhaustive.own_data.dev_split import hold_out_if_large
from deepexhaustive.own_data.user_corpus import CorpusData, UserCorpus
from deepexhaustive.recipes import Recipe, load_recipe
from deepexhaustive.reports.provenance import Overlap
from deepexhaustive.runs import earlier_formats
from deepexhaustive.runs.headers import Origin, locate_model
from deepexhaustive.runs.job import Job, dev_score
from deepexhaustive.runs.record import Record
from deepexhaustive.runs.run import RunFolder, RunOptions, run
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.runtime.display import counted
from deepexhaustive.runtime.files import as_path, expand_home
from deepexhaustive.tagging.tagger import Tagger, check_threads
from deepexhaustive.text.languages import DEFAULT_LANGUAGE, checked_language
from deepexhaustive.transformer.encoder import TransformerEncoder
from deepexhaustive.transformer.hub import HubUnreachable
from deepexhaustive.type_selection import Types, TypeSelection

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]
LOW_COVERAGE = 0.75  # of the tokens that contain a letter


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

    `data` and `dev` are a file or folder, a list of them, or documents. Without `dev`, a small
    corpus is cross-validated, and a tenth of a large one is held out. `recipe` is a bundled recipe
    or a TOML file, by default the best for the data, and `settings` changes it. A model named by
    `init` brings its own recipe and vectors. `transformer` is a name on the Hugging Face hub, or a
    folder. `types` keeps and renames types, and `marks` says which types each file annotates.
    """
    if not isinstance(seed, Integral) or seed < 0:
        raise Error("the seed must be a whole number, and not negative")
    check_threads(threads)
    folder = RunFolder(expand_home(as_path(out)))
    if init is not None and (recipe or vectors):
        raise Error("a model to fine-tune brings its own recipe and vectors; give neither")
    initial = None if init is None else SavedModel.load(locate_model(_name(init)))
    changes = _changes(
        settings, epochs=epochs, max_region=region_size, transformer=_name(transformer)
    )
    if language is not None:
        language = checked_language(language)
    elif initial:
        language = initial.language
    request = _Request(_name(recipe), _name(vectors), changes, initial, language, int(seed))
    check_head(request.usual_recipe.settings)
    selection = None if types is None else TypeSelection.parse(types)
    own = UserCorpus(
        data,
        dev,
        None,
        format,
        skip_bad,
        tag_names,
        selection,
        StatedTypes.parse(marks),
        language or DEFAULT_LANGUAGE,
    )

    origins = _origins(folder.replacement) + ([] if retrain else _origins(folder))
    choice = request.choose(own, origins)
    job = choice.job
    _protect_initial_model(job, folder)
    if isinstance(job.encoder, TransformerEncoder):
        job.encoder.check_folder(folder.path)
    _announce(choice, changes)
    _warn_of_low_coverage(job)

    device = choose_device(str(device), transformer=job.settings.has_transformer)
    record = run(job, folder.path, RunOptions(device, engine, threads, retrain))
    assert record
    if job.folds and job.settings.transformer_rate:
        folder.checkpoint.unlink(missing_ok=True)  # it is large, and the fold would train anew
    if isinstance(job.encoder, TransformerEncoder):
        job.encoder.copy_files(folder.path)
    tagger = Tagger.load(folder.model, device=device, engine=engine, threads=threads)
    _report_result(record, tagger, job.data)
    return tagger


class _Choice(NamedTuple):
    job: Job
    recipe: Recipe
    why: str  # empty if the user named the recipe


@dataclass(frozen=True)
class _Request:
    """The arguments of `train` that decide the recipe."""

    recipe: str | None
    vectors: str | None
    changes: dict[str, Any]
    initial: SavedModel | None
    language: str | None
    seed: int

    @cached_property
    def usual_recipe(self) -> Recipe:
        """The recipe before any look at the data: the named one, that of `init`, or `tuned`."""
        base = _recipe_of(self.initial) if self.initial else load_recipe(self.recipe or "tuned")
        if not self._is_open or "transformer" in self.changes:
            return self._changed(base)
        return self._changed(base, without="transformer_rate")  # the data chooses its transformer

    def choose(self, own: UserCorpus, origins: Sequence[Origin]) -> _Choice:
        """The best job for the data, unless `origins` describe a run that began as another."""
        if self.language is None:
            own = own.changed(language=_told_language(own))
        usual = recipe = self.usual_recipe
        why = ""
        if self._is_open:
            name, why = jobs.best_recipe(own, self.changes, bool(self.vectors))
            recipe = self._changed(load_recipe(name))
        if origins and (begun := self._begun(own, origins, recipe, why)):
            return begun
        try:
            return _Choice(self._job(own, recipe), recipe, why)
        except HubUnreachable as error:
            if (
                not self._is_open
                or "transformer" in self.changes
                or recipe.settings.transformer_rate
            ):
                raise
            log.warning("%s; the recipe tuned is used, which is less accurate", error)
            return _Choice(self._job(own, usual), usual, "its transformer could not be downloaded")

    @property
    def _is_open(self) -> bool:
        """Whether the user has left the recipe for `train` to choose."""
        return not (self.initial or self.recipe)

    def _job(self, own: UserCorpus, recipe: Recipe) -> Job:
        # A fold would double the time and memory of the fine-tuning that the user has asked for.
        if not recipe.settings.transformer_rate:
            own = own.changed(dev_split=hold_out_if_large)
        job = jobs.job_for(own, recipe, self.seed, self.initial)
        return jobs.suited_to_its_size(job, recipe) if self._is_open else job

    def _begun(
        self, own: UserCorpus, origins: Sequence[Origin], best: Recipe, why: str
    ) -> _Choice | None:
        """The job of a stored run, which may have begun without the hub or in another release."""
        stored, usual = {(self.seed, origin.key) for origin in origins}, self.usual_recipe
        transformers = {origin.facts.get("transformer", "none") != "none" for origin in origins}

        def may_be_stored(recipe: Recipe) -> bool:
            """This keeps a transformer from being downloaded for a run that has none."""
            return recipe.settings.has_transformer in {False, *transformers}

        reasons = {best: why}
        reasons.setdefault(usual, "this run was begun without a transformer")
        for recipe, reason in reasons.items():
            with suppress(Error):
                if may_be_stored(recipe) and jobs.has_stored_run(
                    job := self._job(own, recipe), stored
                ):
                    return _Choice(job, recipe, reason)

        own, recipes = own.changed(language=self.language or DEFAULT_LANGUAGE), [usual]
        if self._is_open:
            for name in earlier_formats.recipes_of_format_2(own.splits[0].documents, own.language):
                with suppress(Error):
                    recipes.append(self._changed(load_recipe(name)))
        for recipe in filter(may_be_stored, recipes):
            with suppress(Error):
                if earlier := jobs.job_of_earlier_release(stored, own, recipe, self.initial):
                    return _Choice(replace(earlier, seed=self.seed), recipe, "")
        return None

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


def _recipe_of(model: SavedModel) -> Recipe:
    """A model's settings, under the usual cap on epochs."""
    base = load_recipe("tuned" if model.settings.hidden_units else "paper")
    settings = replace(model.settings, epochs=base.settings.epochs)
    return replace(base, settings=settings, name=f"that of {model.path}")


def _origins(folder: RunFolder) -> list[Origin]:
    with suppress(Error):  # the run itself reports a damaged file
        return folder.origins
    return []


def _told_language(own: UserCorpus) -> str:
    language = jobs.language_of(own.splits[0].documents)
    if language != DEFAULT_LANGUAGE:
        log.info("language: the text seems to be in %r; if it is not, give --language", language)
    return checked_language(language)


def _protect_initial_model(job: Job, folder: RunFolder) -> None:
    """Refuse to overwrite the initial model, without which a run could not resume."""
    initial = job.initial.path if job.initial else None
    for model in (folder.model, folder.replacement.model):
        if initial and model.exists() and model.samefile(initial):
            raise Error(
                f"{model} is the model to start from, so it cannot be replaced; "
                "choose another --out"
            )


def _announce(choice: _Choice, changes: Mapping[str, Any]) -> None:
    """Log the recipe, the size of the data, and the settings that the data decided."""
    job, recipe, why = choice
    corpus, settings = job.data, job.settings
    names = {kind: each.partition("#")[0] for kind, each in job.encoder.resources.items()}
    used = [f"{kind} {name}" for kind, name in names.items() if name != "none"]
    used += [f"{name}={getattr(settings, name)}" for name in changes if name not in names]
    log.info(
        "recipe: %s%s%s",
        *(recipe.name, f" ({', '.join(used)})" if used else "", f", because {why}" if why else ""),
    )
    facts = [f"{len(corpus.train):,} training and {len(corpus.dev):,} dev sentences"]
    if job.folds:
        facts = [
            f"{len(corpus.train):,} sentences, all trained on, and cross-validated as dev data"
        ]
    if corpus.tokeniser.startswith("characters"):
        facts.append("each character is a token")
    decided = settings.differences(recipe.settings)
    if size := decided.pop("max_region", None):
        fits = [end - start <= size for e in corpus.train for start, end, _ in e.spans]
        facts.append(f"max_region={size} covers {sum(fits):,} of {len(fits):,} mentions")
    if overlaps := decided.pop("overlaps", None):
        facts.append(f"overlaps={overlaps}, as in its mentions")
    log.info("data: %s", "; ".join(facts))
    if small := [f"{name}={decided[name]}" for name in jobs.SMALL_SETTINGS if name in decided]:
        log.info("settings for a small corpus: %s", ", ".join(small))


def _warn_of_low_coverage(job: Job) -> None:
    encoder = job.encoder
    if type(encoder) is not Encoder or not len(encoder.vectors.words):
        return
    counts = Counter(word for example in job.data.train for word in example.words)
    words = {word: n for word, n in counts.items() if any(map(str.isalpha, word))}
    covered = sum(n for word, n in words.items() if encoder.vectors.covers(word))
    if covered < LOW_COVERAGE * sum(words.values()):
        log.warning(
            "the vectors cover only %.0f%% of the training words; vectors for this language "
            "and field will do better (see --vectors, and `deepexhaustive vectors`)",
            100 * covered / sum(words.values()),
        )


def _report_result(record: Record, tagger: Tagger, corpus: Corpus) -> None:
    dev = dev_score(record)
    interval = "too few for an interval"
    if "low" in dev:
        interval = f"95% interval {dev['low']:.1f} to {dev['high']:.1f}"
    log.info(
        "kept epoch %d: %s P %.1f  R %.1f  F %.1f on %s mentions (%s)",
        *(record.best_epoch, "dev" if corpus.dev else "cross-validated"),
        *(dev["p"], dev["r"], dev["f"], f"{dev['mentions']:,}", interval),
    )
    if warning := Overlap("dev", tagger.saved.about.dev.get("train_overlap")).warning:
        log.warning("%s", warning)
    if not record.converged:
        epochs = counted(len(record.history), "epoch")
        log.info("stopped at the cap of %s; a higher --epochs continues", epochs)
    predicted = record.predictions["dev"].mentions(record.settings.threshold)
    unseen = set(record.statistics["train"]["types"]) - {span.type for span in predicted}
    sentences = [e.words for e in corpus.train if any(span[2] in unseen for span in e.spans)]
    unseen -= {mention.type for mentions in tagger.tag_many(sentences) for mention in mentions}
    if unseen:
        log.warning(
            "the model never predicts %s, even in its training data; it needs more examples or "
            "more epochs",
            ", ".join(map(repr, sorted(unseen))),
        )
