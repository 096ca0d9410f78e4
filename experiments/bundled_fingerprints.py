"""How the bundled fingerprints were made: `python -m experiments.bundled_fingerprints`.

They let `evaluate` recognise the training sentences of a model that only names GENIA or JNLPBA.
"""

import numpy as np
from safetensors.numpy import save

from deepexhaustive.corpora.genia import load_genia
from deepexhaustive.corpora.jnlpba import load_jnlpba
from deepexhaustive.scoring.fingerprints import BUNDLED_FINGERPRINTS, fingerprint

# The names that models and records give these corpora, with the digests of their splits.
CORPORA = {"GENIA#da57eb2ae260": load_genia, "JNLPBA#555ccf05d7e6": load_jnlpba}


def fingerprints() -> dict[str, np.ndarray]:
    return {name: fingerprint(e.words for e in load().train) for name, load in CORPORA.items()}


if __name__ == "__main__":
    BUNDLED_FINGERPRINTS.write_bytes(save(fingerprints()))
