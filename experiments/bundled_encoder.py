"""How the bundled encoder was rounded: `python -m experiments.bundled_encoder FOLDER`.

The folder comes from these commands. The text is not in this repository; docs/credits.md names it.

    python -m experiments.pretraining_text text.txt BIORED TEXT…
    deepexhaustive pretrain text.txt --from paragraphs --out FOLDER
"""

import sys
from pathlib import Path

from deepexhaustive.runs.headers import BUNDLED_ENCODER, locate_model
from deepexhaustive.runs.saved_model import SavedModel


def main(folder: str) -> None:
    encoder = SavedModel.load(locate_model(Path(folder)))
    encoder.save(BUNDLED_ENCODER, embed_vectors=False, compact=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
