"""How a bundled model was made: `python -m experiments.bundled_model NAME RUN_FOLDER…`.

For genia, the folders are the runs of `python -m reproduce.table2 --recipe pretrained --seeds 3`.
`make biored` makes biored.
"""

import sys
from pathlib import Path

from deepexhaustive.recipes import BUNDLED_MODELS
from deepexhaustive.runs.headers import locate_model
from deepexhaustive.runs.saved_model import SavedModel


def main(name: str, *folders: str) -> None:
    models = [SavedModel.load(locate_model(Path(folder))) for folder in folders]
    best_on_dev = max(models, key=lambda model: model.about.dev["f"])
    best_on_dev.save(BUNDLED_MODELS[name], embed_vectors=False, compact=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
