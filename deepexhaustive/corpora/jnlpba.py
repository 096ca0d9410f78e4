"""JNLPBA 2004, cut into training, dev and test sentences."""

from deepexhaustive import formats
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.corpora.download import fetch
from deepexhaustive.text.examples import to_examples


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
