"""GENIA 3.02, cut into training, dev and test sentences."""

from dataclasses import replace

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.corpora.download import fetch
from deepexhaustive.documents import Document
from deepexhaustive.formats import genia
from deepexhaustive.text.examples import to_examples

GENIA_TRAIN_SENTENCES = 15_022
GENIA_DEV_SENTENCES = 1_669


def load_genia() -> Corpus:
    """GENIA 3.02, cut by sentence in file order, which gives the counts of the paper's Table 1."""
    with fetch("genia").open("rb") as file:
        examples = to_examples(map(_on_token_boundaries, genia.read(file)))
    dev, test = GENIA_TRAIN_SENTENCES, GENIA_TRAIN_SENTENCES + GENIA_DEV_SENTENCES
    return Corpus("GENIA", "alphanumeric", examples[:dev], examples[dev:test], examples[test:])


def _on_token_boundaries(document: Document) -> Document:
    tokens = (token for sentence in document.sentences for token in sentence.tokens)
    starts, ends = map(set, zip(*tokens, strict=True))
    whole = (m for m in document.mentions if m.start in starts and m.end in ends)
    return replace(document, mentions=tuple(whole))
