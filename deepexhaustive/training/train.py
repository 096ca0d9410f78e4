"""Train on a user's documents, and warn about what may spoil the result."""

import logging
import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.corpora.own import Source, prepare_corpus
from deepexhaustive.errors import Error
from deepexhaustive.model.file import SavedModel, locate_model
from deepexhaustive.runtime.devices import choose_device
from deepexhaustive.settings import load_recipe
from deepexhaustive.tagger import Tagger
from deepexhaustive.text.tokens import DEFAULT_TOKENISER
from deepexhaustive.training.job import Job
from deepexhaustive.training.record import Record
from deepexhaustive.training.run import run
from deepexhaustive.vectors.reading import open_vectors

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]
LOW_COVERAGE = 0.75  # of the tokens that hold a letter


def train(
    data: Source,
    out: PathLike,
    *,
    dev: Source | None = None,
    format: str | None = None,
    recipe: str | None = None,
    vectors: PathLike | None = None,
    init: PathLike | None = None,
    seed: int = 1,
    epochs: int | None = None,
    region_size: int | None = None,
    device: str = "auto",
    engine: str | None = None,
    threads: int | None = None,
) -> Tagger:
    """Train `out/model.safetensors`, or resume doing so, and return its tagger.

    `data` and `dev` are files or documents. Without `dev`, a tenth of the documents is held out.
    The recipe is "tuned" unless it is given; a model named by `init` brings its own.
    """
    if seed < 0:
        raise Error("the seed must not be negative")
    start = None if init is None else SavedModel.load(locate_model(init))
    if start and (recipe or vectors):
        raise Error("a model to fine-tune brings its own recipe and vectors; give neither")
    if start:
        recipe = "tuned" if start.settings.hidden_units else "paper"
    chosen = load_recipe(recipe or "tuned", epochs=epochs, max_region=region_size)
    settings = chosen.settings
    if start:
        size = region_size or start.settings.max_region
        settings = replace(start.settings, epochs=settings.epochs, max_region=size)

    tokeniser = start.tokeniser if start else DEFAULT_TOKENISER
    corpus = prepare_corpus(data, dev, format, settings.max_region, tokeniser)
    table = start.vectors if start else open_vectors(os.fspath(vectors or chosen.vectors))
    job = Job(corpus, settings, seed, table, start)
    log.info(
        "recipe: %s; vectors: %s; tokens: %s; %d training and %d dev sentences",
        *(recipe or "tuned (the default)", table.signature, corpus.tokeniser),
        *(len(corpus.train), len(corpus.dev)),
    )
    _check_coverage(job)
    device = choose_device(device)
    record = run(job, Path(out), device=device, engine=engine, threads=threads, embed_vectors=True)
    tagger = Tagger.load(out, device=device, engine=engine, threads=threads)
    _report(record, tagger, corpus)
    return tagger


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
