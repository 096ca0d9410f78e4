"""Train on a user's documents, and warn about what may spoil the result."""

import logging
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import Any

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.corpora.marked_types import Marks
from deepexhaustive.corpora.own import CorpusData, OwnCorpus
from deepexhaustive.devices import choose_device
from deepexhaustive.errors import Error
from deepexhaustive.model.encoders.lstm import LstmEncoder
from deepexhaustive.model.file import locate_model
from deepexhaustive.model.heads import check_head
from deepexhaustive.model.saved import SavedModel
from deepexhaustive.model.transformer.hub import HubUnreachable
from deepexhaustive.runtime.folders import expand_home
from deepexhaustive.scoring.fingerprints import Overlap
from deepexhaustive.settings import Recipe, load_recipe
from deepexhaustive.tagger import Tagger
from deepexhaustive.text.languages import DEFAULT_LANGUAGE, checked_language
from deepexhaustive.training import defaults
from deepexhaustive.training.folder import RunFolder
from deepexhaustive.training.job import Job, begun_earlier, make_job
from deepexhaustive.training.record import Record
from deepexhaustive.training.run import RunOptions, run
from deepexhaustive.type_selection import Types, TypeSelection

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]
LOW_COVERAGE = 0.75  # of the tokens that hold a letter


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
    start = None if init is None else SavedModel.load(locate_model(init))
    if start and (recipe or vectors):
        raise Error("a model to fine-tune brings its own recipe and vectors; give neither")
    changes = _changes(
        settings,
        epochs=epochs,
        max_region=region_size,
        transformer=transformer and os.fspath(transformer),
    )
    base = _recipe_of(start) if start else load_recipe(os.fspath(recipe or "tuned"))
    # Until the data has chosen a recipe, a rate may wait for that recipe's transformer.
    waiting = () if start or recipe or "transformer" in changes else ("transformer_rate",)
    named = base.changed({name: value for name, value in changes.items() if name not in waiting})
    named = replace(named, vectors=os.fspath(vectors or named.vectors))
    check_head(named.settings)
    if language is None:
        language = start.language if start else DEFAULT_LANGUAGE
    else:
        language = checked_language(language)
    selection = None if types is None else TypeSelection.parse(types)
    own = OwnCorpus(
        data, dev, None, format, skip_bad, tag_names, selection, Marks.parse(marks), language
    )

    folder = RunFolder(expand_home(out))
    keys = _stored_keys(folder.replacement) | (set() if retrain else _stored_keys(folder))
    job = begun_earlier(keys, own, named, int(seed), start) if keys else None
    chosen, why = named, ""
    if not (job or start or recipe):
        job, chosen, why = _best_job(own, named, changes, bool(vectors), int(seed), keys)
    job = job or make_job(own, named, int(seed), start)
    if (
        job.start
        and job.start.path
        and folder.model.exists()
        and folder.model.samefile(job.start.path)
    ):
        raise Error(
            f"{folder.model} is the model to start from, so it cannot be replaced; "
            "choose another --out"
        )
    _announce(job, chosen, changes, why)

    device = choose_device(device, transformer=job.settings.transformer != "none")
    record = run(job, folder.path, RunOptions(device, engine, threads, retrain))
    assert record
    tagger = Tagger.load(out, device=device, engine=engine, threads=threads)
    _report(record, tagger, job.data)
    return tagger


def _changes(settings: Mapping[str, Any] | None, **own_arguments: Any) -> dict[str, Any]:
    """`settings`, with those that also have arguments of their own."""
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


def _best_job(
    own: OwnCorpus,
    tuned: Recipe,
    changes: Mapping[str, Any],
    vectors: bool,
    seed: int,
    keys: set[str],
) -> tuple[Job[Corpus], Recipe, str]:
    """The job for a user who names no recipe, with its recipe and the reason for it."""
    name, why = defaults.best_recipe(own.splits[0].documents, own.language, changes, vectors)
    best = load_recipe(name).changed(changes)
    best = replace(best, vectors=tuned.vectors) if vectors else best
    optional = best.settings.transformer != "none" and "transformer" not in changes
    if optional and keys and (job := make_job(own, tuned, seed)).key in keys:
        return job, tuned, "this run was begun without a transformer"
    try:
        return make_job(own, best, seed), best, why
    except HubUnreachable as error:
        if not optional:
            raise
        log.warning("%s; the recipe tuned is used, which is less accurate", error)
        return make_job(own, tuned, seed), tuned, "the hub cannot be reached"


def _stored_keys(folder: RunFolder) -> set[str]:
    with suppress(Error):  # the run itself reports a damaged file
        return {origin.key for origin in folder.origins}
    return set()


def _announce(job: Job[Corpus], recipe: Recipe, changes: Mapping[str, Any], why: str) -> None:
    corpus, encoder = job.data, job.encoder
    log.info(
        "recipe: %s%s%s; %s; tokens: %s; %d training and %d dev sentences",
        recipe.name,
        "".join(f", {name}={getattr(job.settings, name)}" for name in changes),
        f" (chosen because {why})" if why else "",
        "; ".join(f"{name}: {each}" for name, each in encoder.resources.items()),
        *(corpus.tokeniser, len(corpus.train), len(corpus.dev)),
    )
    if decided := job.settings.differences(recipe.settings):
        reasons = {
            "max_region": f"to cover {defaults.COVERED:.1%} of the mentions",
            "overlaps": "as in the training data",
        }
        said = (f"{k}={v}, {reasons[k]}" for k, v in decided.items() if k in reasons)
        log.info("from the data: %s", "; ".join(said))
    if type(encoder) is LstmEncoder and len(encoder.vectors.words):
        counts = Counter(word for example in corpus.train for word in example.words)
        words = {word: n for word, n in counts.items() if any(map(str.isalpha, word))}
        covered = sum(n for word, n in words.items() if encoder.vectors.covers(word))
        if covered < LOW_COVERAGE * sum(words.values()):
            log.warning(
                "the vectors cover only %.0f%% of the training words; vectors for this language "
                "and field will do better (see --vectors, and `deepexhaustive vectors`)",
                100 * covered / sum(words.values()),
            )


def _report(record: Record, tagger: Tagger, corpus: Corpus) -> None:
    best = record.history[record.best_epoch - 1]
    log.info("kept epoch %d: dev P %.1f  R %.1f  F %.1f", record.best_epoch, best.p, best.r, best.f)
    if warning := Overlap("dev", tagger.pipeline.saved.about.dev.get("train_overlap")).warning:
        log.warning("%s", warning)
    if not record.converged:
        log.info("stopped at the cap of %d epochs; a higher --epochs goes on", len(record.history))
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
