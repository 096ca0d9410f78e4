"""A user's documents as training and dev sentences."""

import logging
import os
import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.formats import read_annotated
from deepexhaustive.text.examples import Example, count_too_long, to_examples, warn_about
from deepexhaustive.text.tokens import infer_tokeniser

log = logging.getLogger(__name__)

Source = str | os.PathLike[str] | Iterable[Document]
HELD_OUT = 0.1


def prepare_corpus(
    data: Source,
    dev: Source | None,
    format: str | None,
    max_region: int,
    tokeniser: str,
) -> Corpus:
    """`tokeniser` splits raw text. Documents that come with tokens show their own way."""
    name, documents = _read(data, format, "the training data")
    if any(sentence.tokens for document in documents for sentence in document.sentences):
        tokeniser = infer_tokeniser(documents)
    skipped_mentions: Counter[str] = Counter()
    training = to_examples(documents, tokeniser, skipped_mentions)
    held_out = [] if dev is None else _read(dev, format, "the dev data")[1]
    development = to_examples(held_out, tokeniser, skipped_mentions)
    count_too_long(training + development, max_region, skipped_mentions)
    warn_about(skipped_mentions)
    if not any(end - first <= max_region for e in training for first, end, _ in e.spans):
        raise Error(f"{name}: none of its mentions can be learned")
    if dev is None:
        # Some formats give each sentence as a record, with the id of its document.
        first: dict[str | int, int] = {}
        whole = [first.setdefault(document.id or k, k) for k, document in enumerate(documents)]
        training, development = hold_out([replace(e, document=whole[e.document]) for e in training])
    else:
        development = [replace(e, document=e.document + len(documents)) for e in development]
    learned, scored = ({s[2] for e in split for s in e.spans} for split in (training, development))
    if only_dev := ", ".join(map(repr, sorted(scored - learned))):
        log.warning("only the dev data has mentions of %s, so they are not learned", only_dev)
    return Corpus(Path(name).name, tokeniser, training, development, [])


def _read(source: Source, format: str | None, name: str) -> tuple[str, list[Document]]:
    if isinstance(source, str | os.PathLike):
        name, source = os.fspath(source), read_annotated(source, format)
    documents = list(source)
    if not any(document.mentions for document in documents):
        raise Error(f"{name}: holds no mentions")
    return name, documents


def hold_out(examples: list[Example]) -> tuple[list[Example], list[Example]]:
    """Training and dev sentences, both with mentions, and the same for every seed."""
    units = [example.document for example in examples]
    if len({example.document for example in examples if example.spans}) < 2:
        log.warning("only one document has mentions, so sentences of it are held out as dev data")
        units = list(range(len(examples)))
    annotated = {unit for unit, example in zip(units, examples, strict=True) if example.spans}
    if len(annotated) < 2:
        raise Error("only one sentence has mentions, so none can be held out; give dev data")
    draw, others = random.Random(0), set(units) - annotated
    held = set(draw.sample(sorted(annotated), max(1, round(HELD_OUT * len(annotated)))))
    held |= set(draw.sample(sorted(others), round(HELD_OUT * len(others))))
    pairs = list(zip(units, examples, strict=True))
    return [e for unit, e in pairs if unit not in held], [e for unit, e in pairs if unit in held]
