"""How the bundled model was made: `python -m experiments.bundled_model RUN_FOLDER…`.

The folders are the runs of `python -m reproduce.table2 --recipe pretrained --seeds 3`.
"""

import sys
from pathlib import Path

from deepexhaustive.model.file import BUNDLED_MODEL, locate_model
from deepexhaustive.model.saved import SavedModel


def main(*folders: str) -> None:
    models = [SavedModel.load(locate_model(Path(folder))) for folder in folders]
    best_on_dev = max(models, key=lambda model: model.about.dev["f"])
    best_on_dev.save(BUNDLED_MODEL, embed_vectors=False, compact=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
