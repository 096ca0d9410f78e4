"""How the bundled fingerprints were made: `python -m experiments.bundled_fingerprints`.

They let `evaluate` recognise the training sentences of a model that only names GENIA or JNLPBA.
"""

import numpy as np
from safetensors.numpy import save

from deepexhaustive import corpora
from deepexhaustive.reports.provenance import BUNDLED_FINGERPRINTS, fingerprint

CORPORA = ("genia", "jnlpba")


def fingerprints() -> dict[str, np.ndarray]:
    """By the name that models and records give a corpus, with the digest of its splits."""
    return {
        f"{corpus.name}#{corpus.digest}": fingerprint(e.words for e in corpus.train)
        for corpus in map(corpora.load, CORPORA)
    }


if __name__ == "__main__":
    BUNDLED_FINGERPRINTS.write_bytes(save(fingerprints()))
