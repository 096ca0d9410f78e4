"""Train on a user's documents, and warn about what may spoil the result."""

import logging
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.corpora.own import CorpusData, prepare_corpus, read_own
from deepexhaustive.errors import Error
from deepexhaustive.model.devices import choose_device
from deepexhaustive.model.file import SavedModel, load_start, locate_model
from deepexhaustive.model.heads import check_head
from deepexhaustive.runtime.folders import expand_home
from deepexhaustive.settings import load_recipe
from deepexhaustive.tagger import Tagger
from deepexhaustive.text.languages import DEFAULT_LANGUAGE, checked_language
from deepexhaustive.text.sentences import GENERAL_ENGLISH
from deepexhaustive.text.tokens import DEFAULT_TOKENISER
from deepexhaustive.training.job import Job, stored_key
from deepexhaustive.training.record import Record
from deepexhaustive.training.run import run
from deepexhaustive.vectors.reading import open_vectors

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
    the documents is held out. `recipe` is "tuned", "pretrained", "paper" or a TOML file, and
    `settings` changes it. A model named by `init` brings its own recipe and vectors. `vectors` may
    be "none".
    """
    if not isinstance(seed, int) or seed < 0:
        raise Error("the seed must be a whole number, and not negative")
    start = None if init is None else SavedModel.load(locate_model(init))
    if start and (recipe or vectors):
        raise Error("a model to fine-tune brings its own recipe and vectors; give neither")
    if start:
        recipe = "tuned" if start.settings.hidden_units else "paper"
    base = load_recipe(os.fspath(recipe or "tuned"))
    chosen = replace(start.settings, epochs=base.settings.epochs) if start else base.settings
    chosen = chosen.changed(_changes(settings, epochs=epochs, max_region=region_size))
    check_head(chosen)
    if language is None:
        language = start.language if start else DEFAULT_LANGUAGE
    else:
        language = checked_language(language)

    tokeniser = start.tokeniser if start else DEFAULT_TOKENISER
    own = read_own(data, dev, format=format, skip_bad=skip_bad, tag_names=tag_names)
    table = start.vectors if start else open_vectors(os.fspath(vectors or base.vectors))
    start = start or load_start(base.init, chosen, table)
    corpus = prepare_corpus(own, chosen.max_region, tokeniser, language)
    job, folder = Job(corpus, chosen, seed, table, start, language), expand_home(out)
    if own.has_raw_text and not retrain and stored_key(folder) not in (None, job.key):
        # The first release split sentences a little differently, and its runs must still resume.
        corpus = prepare_corpus(own, chosen.max_region, tokeniser, GENERAL_ENGLISH)
        job = replace(job, corpus=corpus)
    changed = "".join(f", {k}={v}" for k, v in chosen.differences(base.settings).items())
    log.info(
        "recipe: %s; vectors: %s; tokens: %s; %d training and %d dev sentences",
        *(f"{recipe or 'tuned (the default)'}{changed}", table.signature, corpus.tokeniser),
        *(len(corpus.train), len(corpus.dev)),
    )
    if len(table.words):
        _check_coverage(job)
    device = choose_device(device)
    record = run(
        job,
        folder,
        device=device,
        engine=engine,
        threads=threads,
        embed_vectors=True,
        retrain=retrain,
    )
    tagger = Tagger.load(out, device=device, engine=engine, threads=threads)
    _report(record, tagger, corpus)
    return tagger


def _changes(settings: Mapping[str, Any] | None, **own_arguments: int | None) -> dict[str, Any]:
    """`settings`, with the two that also have arguments of their own."""
    if not isinstance(settings, Mapping | None):
        raise Error("settings must be a dictionary, such as {'lstm_units': 300}")
    changes = dict(settings or {})
    for name, value in own_arguments.items():
        if value is not None and changes.setdefault(name, value) != value:
            raise Error(f"{name} is given twice, as {value} and as {changes[name]}")
    return changes


def _check_coverage(job: Job) -> None:
    counts = Counter(word for example in job.corpus.train for word in example.words)
    words = {word: n for word, n in counts.items() if any(map(str.isalpha, word))}
    covered = sum(n for word, n in words.items() if job.vectors.covers(word))
    if covered < LOW_COVERAGE * sum(words.values()):
        log.warning(
            "the vectors cover only %.0f%% of the training words; vectors for this language and "
            "field will do better (see --vectors, and `deepexhaustive vectors`)",
            100 * covered / sum(words.values()),
        )


def _report(record: Record, tagger: Tagger, corpus: Corpus) -> None:
    best = record.history[record.best_epoch - 1]
    log.info("kept epoch %d: dev P %.1f  R %.1f  F %.1f", record.best_epoch, best.p, best.r, best.f)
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
