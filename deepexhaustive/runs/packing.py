"""Save a model with everything that it needs, for a machine without a network."""

from pathlib import Path
from typing import Any

from deepexhaustive.errors import Error
from deepexhaustive.runs.headers import MODEL_NAME
from deepexhaustive.runs.saved_model import SavedModel


def pack(source: Path, folder: Path) -> None:
    """Write the model in the file `source` to `folder`. Another model there is not replaced."""
    model, target = SavedModel.load(source), folder / MODEL_NAME
    if model.labels.types:
        model.network()  # refuses a model that this code would read wrongly
    if target.exists():
        raise Error(f"{folder} already contains a model; choose another --out")
    write_packed(model, folder)


def write_packed(model: SavedModel, folder: Path) -> None:
    """The model's file comes last, so a folder that has it is complete."""
    if model.settings.has_transformer:
        from deepexhaustive.transformer.encoder import COPY_NAME  # slow to import

        encoder: Any = model.encoder
        encoder.pretrained.copy_to(folder / COPY_NAME)
    model.save(folder / MODEL_NAME, embed_vectors=True)
