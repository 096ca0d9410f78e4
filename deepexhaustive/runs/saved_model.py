"""A trained model as plain data, saved to and loaded from its safetensors file."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from deepexhaustive.errors import Error
from deepexhaustive.framework import chainer
from deepexhaustive.model.encoders import stored_encoder
from deepexhaustive.model.encoders.base import Encoder
from deepexhaustive.model.labels import Labels
from deepexhaustive.model.weights import set_weights
from deepexhaustive.runs.headers import About, ModelHeader, Origin
from deepexhaustive.runs.reference_scores import alike, fixed_scores, scores_as_in_format_1
from deepexhaustive.runtime.tensors import (
    Arrays,
    open_tensors,
    quantise,
    save_tensors,
    under_prefix,
    with_prefix,
)
from deepexhaustive.settings import Settings, stored_settings
from deepexhaustive.text.languages import DEFAULT_LANGUAGE
from deepexhaustive.text.tokens import RECUT, TOKENISERS

_WORD_TABLE = "words/W"


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A model's weights, encoder and labels. One without types is a pretrained encoder.

    Attributes:
        language: Splits raw text into sentences.
        training_sentences: Their fingerprint, if it is known.
        scores: What the code that saved it gave as `fixed_scores`. Format 1 has none.
    """

    encoder: Encoder
    labels: Labels
    weights: Arrays
    tokeniser: str
    about: About
    language: str = DEFAULT_LANGUAGE
    training_sentences: np.ndarray | None = None
    origin: Origin | None = None
    scores: np.ndarray | None = None
    path: Path | None = None

    @property
    def settings(self) -> Settings:
        return self.encoder.settings

    @property
    def signature(self) -> str:
        """Its name in the record of a run that starts from it, such as "GENIA#1f2e3d4c5b6a"."""
        return f"{self.about.data.partition('#')[0]}#{self.about.key}"

    def network(self) -> chainer.Chain:
        """Its network on the host. Refused if today's code computes other scores than it did."""
        if not self.labels.types:
            raise Error(
                f"{self.path}: is an encoder, which knows no types; give it to train as --init"
            )
        advice = "undo the edit to the model's code, or train the model again"
        try:
            network = self._network_with(self.weights)
        except (LookupError, ValueError, TypeError) as error:
            raise Error(
                f"{self.path}: its weights do not fit its settings under this code ({error}); "
                f"if the file is whole, {advice}"
            ) from error
        if not (
            scores_as_in_format_1(self.settings)
            if self.scores is None
            else alike(fixed_scores(network, self.encoder), self.scores)
        ):
            raise Error(
                f"{self.path}: was trained by model code that computes other scores than this; "
                f"{advice}"
            )
        return network

    def save(self, path: Path, *, embed_vectors: bool, compact: bool = False) -> None:
        """Without `embed_vectors`, only their source is named. `compact` rounds the weights."""
        header = ModelHeader(
            asdict(self.settings),
            self.labels.types,
            self.tokeniser,
            self.about,
            self.language,
            self.labels.combinations,
            self.origin,
        )
        encoder_header, arrays = self.encoder.stored(embed=embed_vectors)
        arrays |= _compact(self.weights) if compact else with_prefix("weights/", self.weights)
        if self.training_sentences is not None:
            arrays["training_sentences"] = self.training_sentences
        if self.labels.types:
            arrays["scores"] = fixed_scores(self._network_with(_weights(arrays)), self.encoder)
        save_tensors(path, "model", msgspec.to_builtins(header) | encoder_header, arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with open_tensors(path, "model") as (stored, arrays):
            header = msgspec.convert(stored, ModelHeader)
            if header.tokeniser.removesuffix(RECUT) not in TOKENISERS:
                raise ValueError(f"unknown tokeniser {header.tokeniser!r}")
            try:
                encoder = stored_encoder(
                    stored_settings(header.settings), stored, arrays, path.parent
                )
            except Error as error:
                raise Error(f"{path}: {error}") from error
            return cls(
                encoder,
                Labels(header.types, header.combinations),
                _weights(arrays),
                header.tokeniser,
                header.about,
                header.language,
                arrays.get("training_sentences"),
                header.origin,
                arrays.get("scores"),
                path,
            )

    def _network_with(self, weights: Arrays) -> chainer.Chain:
        network = self.encoder.network(len(self.labels))
        set_weights(network, weights)
        return network


def _compact(weights: Arrays) -> Arrays:
    """Sixteen bits for each weight, and eight for those of the word table."""
    arrays = {f"weights/{name}": w.astype(np.float16) for name, w in weights.items()}
    arrays[f"weights/{_WORD_TABLE}"], arrays["word_scales"] = quantise(weights[_WORD_TABLE])
    return arrays


def _weights(arrays: Arrays) -> Arrays:
    stored = under_prefix("weights/", arrays)
    weights = {name: w.astype(np.float32, copy=False) for name, w in stored.items()}
    if "word_scales" in arrays:
        weights[_WORD_TABLE] = weights[_WORD_TABLE] * arrays["word_scales"][:, None]
    return weights
