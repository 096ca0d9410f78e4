"""A user's documents as training and dev sentences."""

import logging
import os
import random
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from deepexhaustive.corpora import MODULES
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.formats import read_annotated
from deepexhaustive.text.examples import Example, count_too_long, to_examples, warn_about
from deepexhaustive.text.languages import DEFAULT_LANGUAGE
from deepexhaustive.text.tokens import infer_tokeniser

log = logging.getLogger(__name__)

# A file or folder, several of them, or documents.
CorpusData = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | Iterable[Document]
HELD_OUT = 0.1


@dataclass(frozen=True)
class _Split:
    """`groups` is equal for documents that are parts of one text, and so are held out together."""

    name: str
    documents: list[Document]
    groups: list[int]


@dataclass(frozen=True)
class OwnDocuments:
    """A user's data as it was read. `dev` and `test` are empty if they were not given."""

    train: _Split
    dev: list[Document]
    test: list[Document]

    @property
    def has_raw_text(self) -> bool:
        return not all(d.sentences for d in (*self.train.documents, *self.dev, *self.test))


def read_own(
    data: CorpusData,
    dev: CorpusData | None = None,
    test: CorpusData | None = None,
    **reading_options: Any,
) -> OwnDocuments:
    """`reading_options` go to `formats.read_annotated` with every file."""
    read = partial(read_annotated, **reading_options)
    return OwnDocuments(
        _read(data, read, "the training data"),
        [] if dev is None else _read(dev, read, "the dev data").documents,
        [] if test is None else _read(test, read, "the test data").documents,
    )


def prepare_corpus(
    own: OwnDocuments, max_region: int, tokeniser: str, language: str = DEFAULT_LANGUAGE
) -> Corpus:
    """Tokenise a user's data. Without dev data, a tenth of the training data is held out.

    `tokeniser` splits raw text; if documents come with tokens, the one nearest to them is used.
    `language` splits raw text into sentences.
    """
    given = own.train
    if any(sentence.tokens for document in given.documents for sentence in document.sentences):
        tokeniser = infer_tokeniser(given.documents)
    skipped_mentions: Counter[str] = Counter()
    splits, documents_before = [], 0
    for documents in (given.documents, own.dev, own.test):
        examples = to_examples(documents, tokeniser, skipped_mentions, language=language)
        count_too_long(examples, max_region, skipped_mentions)
        splits.append([replace(e, document=e.document + documents_before) for e in examples])
        documents_before += len(documents)
    warn_about(skipped_mentions)

    training, development, testing = splits
    if not any(end - first <= max_region for e in training for first, end, _ in e.spans):
        raise Error(f"{given.name}: none of its mentions can be learned")
    if not own.dev:
        grouped = [replace(e, document=given.groups[e.document]) for e in training]
        training, development = hold_out(grouped)
    learned, scored = ({s[2] for e in split for s in e.spans} for split in (training, development))
    if only_dev := ", ".join(map(repr, sorted(scored - learned))):
        log.warning("only the dev data has mentions of %s, so they are not learned", only_dev)
    name = Path(given.name).name
    if name.partition("#")[0].lower() in MODULES:
        name = f"./{name}"  # a built-in corpus's name in a record decides whether it is flat
    return Corpus(name, tokeniser, training, development, testing)


def _read(
    data: CorpusData, read: Callable[[str | os.PathLike[str]], list[Document]], name: str
) -> _Split:
    items = [data] if isinstance(data, str | os.PathLike) else list(data)
    paths = [os.fspath(item) for item in items if not isinstance(item, Document)]
    if paths:
        name = paths[0] if len(paths) == 1 else f"{paths[0]}+{len(paths) - 1}"
    if twice := [path for path, n in Counter(map(os.path.realpath, paths)).items() if n > 1]:
        raise Error(f"{twice[0]}: is given twice")
    documents: list[Document] = []
    groups: list[int] = []
    for file in ([item for item in items if isinstance(item, Document)], *map(read, paths)):
        # Some formats give each sentence as a record, with the id of its document.
        first: dict[str | int, int] = {}
        groups += [first.setdefault(d.id or k, k) for k, d in enumerate(file, len(documents))]
        documents += file
    if not any(document.mentions for document in documents):
        raise Error(f"{', '.join(paths) or name}: holds no mentions")
    return _Split(name, documents, groups)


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
