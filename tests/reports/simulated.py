"""Gold documents and systems whose true F is known."""

import numpy as np

from deepexhaustive.documents import from_tokens

WORDS = ["a"] * 3


def difficulties(random, documents, sentences):
    """(documents, sentences): the chance of finding a mention, 0.7 on average.

    It is the same throughout a document, as when an abstract repeats its few names.
    """
    return np.repeat(random.beta(3.5, 1.5, size=(documents, 1)), sentences, axis=1)


def found(random, chances):
    """(documents, sentences, words): whether a system gives each word its gold type."""
    return random.random((*chances.shape, len(WORDS))) < chances[..., None]


def corpus(right, joined=False):
    """Each word is a mention, of the type "x" where `right`. So F is the share that is right."""
    documents = [
        [(WORDS, [(k, k + 1, "x" if ok else "y") for k, ok in enumerate(row)]) for row in rows]
        for rows in np.asarray(right).tolist()
    ]
    if joined:
        documents = [[sentence for document in documents for sentence in document]]
    return [from_tokens(f"d{k}", sentences) for k, sentences in enumerate(documents)]


def gold(documents, sentences, joined=False):
    return corpus(np.ones((documents, sentences, len(WORDS)), bool), joined)
