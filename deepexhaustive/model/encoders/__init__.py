"""Encoders turn words into the vectors that a head reads: `lstm`, and `transformer` on top."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from deepexhaustive.errors import Error
from deepexhaustive.model.encoders.base import Encoder
from deepexhaustive.model.encoders.lstm import LstmEncoder
from deepexhaustive.runtime.tensors import Arrays
from deepexhaustive.settings import Settings
from deepexhaustive.vectors.loading import open_vectors
from deepexhaustive.vectors.table import Vectors


def new_encoder(settings: Settings, vectors: Vectors | None, start: Encoder | None) -> Encoder:
    """The encoder for these settings. It inherits the vocabulary and vectors of `start`.

    `vectors`, if given, replace those of `start`.
    """
    if isinstance(start, LstmEncoder):
        words = LstmEncoder(settings, vectors or start.vectors, start.vocabulary)
    else:
        words = LstmEncoder(settings, vectors or open_vectors("none"))
    if not settings.has_transformer:
        return words
    from deepexhaustive.transformer.encoder import TransformerEncoder, find_transformer

    if start and start.settings.transformer_rate and not settings.transformer_rate:
        raise Error("the model's transformer was fine-tuned, so transformer_rate cannot be 0")
    if isinstance(start, TransformerEncoder) and start.settings.transformer == settings.transformer:
        return TransformerEncoder.over(words, start.pretrained)
    found = find_transformer(settings.transformer)
    return TransformerEncoder.over(
        replace(words, settings=replace(settings, transformer=found.name)), found
    )


def stored_encoder(
    settings: Settings, header: dict[str, Any], arrays: Arrays, folder: Path
) -> Encoder:
    """The encoder of a model's file, which lies in `folder`."""
    words = LstmEncoder.from_stored(settings, header, arrays)
    if not settings.has_transformer:
        return words
    from deepexhaustive.transformer.encoder import TransformerEncoder

    return TransformerEncoder.stored_over(words, header, folder)
