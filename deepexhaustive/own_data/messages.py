"""What `train` tells its user before and after training."""

import logging
from collections import Counter
from collections.abc import Mapping
from typing import Any

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.model.encoder import Encoder
from deepexhaustive.own_data import auto_settings
from deepexhaustive.recipes import Recipe
from deepexhaustive.reports.provenance import Overlap
from deepexhaustive.runs.job import Job
from deepexhaustive.runs.record import Record
from deepexhaustive.tagging.tagger import Tagger

log = logging.getLogger(__name__)

LOW_COVERAGE = 0.75  # of the tokens that hold a letter


def announce(job: Job, recipe: Recipe, changes: Mapping[str, Any], why: str) -> None:
    """Log the recipe, the size of the data, and the settings that the data decided."""
    corpus, settings = job.data, job.settings
    names = {kind: each.partition("#")[0] for kind, each in job.encoder.resources.items()}
    used = [f"{kind} {name}" for kind, name in names.items() if name != "none"]
    used += [f"{name}={getattr(settings, name)}" for name in changes if name not in names]
    log.info(
        "recipe: %s%s%s",
        *(recipe.name, f" ({', '.join(used)})" if used else "", f", because {why}" if why else ""),
    )
    facts = [f"{len(corpus.train):,} training and {len(corpus.dev):,} dev sentences"]
    if corpus.tokeniser.startswith("characters"):
        facts.append("each character is a token")
    if settings.max_region != recipe.settings.max_region:
        facts.append(
            f"max_region={settings.max_region} covers {auto_settings.COVERED:.1%} of mentions"
        )
    if settings.overlaps != recipe.settings.overlaps:
        facts.append(f"overlaps={settings.overlaps}, as in its mentions")
    log.info("data: %s", "; ".join(facts))


def warn_of_low_coverage(job: Job) -> None:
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


def report_result(record: Record, tagger: Tagger, corpus: Corpus) -> None:
    best = record.history[record.best_epoch - 1]
    log.info("kept epoch %d: dev P %.1f  R %.1f  F %.1f", record.best_epoch, best.p, best.r, best.f)
    if warning := Overlap("dev", tagger.saved.about.dev.get("train_overlap")).warning:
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
