"""The paper's two corpora, cut into training, dev and test sentences."""

from dataclasses import dataclass, replace

from deepexhaustive import formats
from deepexhaustive.corpora.download import fetch
from deepexhaustive.documents import Document
from deepexhaustive.examples import Example, to_examples
from deepexhaustive.formats import genia

GENIA_TRAIN_SENTENCES = 15_022
GENIA_DEV_SENTENCES = 1_669


@dataclass(frozen=True)
class Corpus:
    """Sentences by split. Documents are numbered through all three, so a cut one is in two."""

    name: str
    tokeniser: str
    train: list[Example]
    dev: list[Example]
    test: list[Example]


def load_genia() -> Corpus:
    """GENIA 3.02, cut by sentence in file order, which gives the counts of the paper's Table 1."""
    with fetch("genia").open("rb") as file:
        examples = to_examples(map(_on_token_boundaries, genia.read(file)))
    dev, test = GENIA_TRAIN_SENTENCES, GENIA_TRAIN_SENTENCES + GENIA_DEV_SENTENCES
    return Corpus("GENIA", "alphanumeric", examples[:dev], examples[dev:test], examples[test:])


def load_jnlpba() -> Corpus:
    """JNLPBA 2004. It has no dev set, so the last tenth of the training abstracts is held out."""
    given, test = (
        list(formats.read(fetch(name), "columns")) for name in ("jnlpba-train", "jnlpba-test")
    )
    examples = to_examples([*given, *test], "hyphenated")
    first_dev, first_test = len(given) - len(given) // 10, len(given)
    return Corpus(
        "JNLPBA",
        "hyphenated",
        train=[e for e in examples if e.document < first_dev],
        dev=[e for e in examples if first_dev <= e.document < first_test],
        test=[e for e in examples if first_test <= e.document],
    )


def _on_token_boundaries(document: Document) -> Document:
    tokens = (token for sentence in document.sentences for token in sentence.tokens)
    starts, ends = map(set, zip(*tokens, strict=True))
    whole = (m for m in document.mentions if m.start in starts and m.end in ends)
    return replace(document, mentions=tuple(whole))
