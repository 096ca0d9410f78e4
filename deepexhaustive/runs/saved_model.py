"""A trained model as plain data, saved to and loaded from its safetensors file."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np

from deepexhaustive.calibration import Calibration
from deepexhaustive.errors import Error
from deepexhaustive.framework import chainer
from deepexhaustive.model.encoder import Encoder
from deepexhaustive.model.labels import Labels
from deepexhaustive.model.vocabulary import Vocabulary
from deepexhaustive.model.weights import set_weights
from deepexhaustive.runs.earlier_formats import scores_as_in_format_1
from deepexhaustive.runs.headers import About, ModelHeader, Origin
from deepexhaustive.runtime.tensors import (
    Arrays,
    open_tensors,
    pack_words,
    quantise,
    save_tensors,
    under_prefix,
    unpack_words,
    with_prefix,
)
from deepexhaustive.sample import alike, fixed_scores
from deepexhaustive.settings import Settings, stored_settings
from deepexhaustive.text.languages import DEFAULT_LANGUAGE
from deepexhaustive.text.tokens import RETOKENISE, TOKENISERS
from deepexhaustive.vectors.loading import open_vectors, vectors_as_arrays, vectors_from_arrays

_WORD_TABLE = "words/W"


class _EncoderHeader(msgspec.Struct):
    """Without a `vectors_source`, the vectors are in the file."""

    characters: str
    vectors: str
    vectors_source: str | None


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A model's weights, encoder and labels. One without types is a pretrained encoder.

    Attributes:
        language: Splits raw text into sentences.
        training_sentences: Their fingerprint, if it is known.
        scores: What the code that saved it gave as `fixed_scores`. Format 1 has none.
        calibration: Turns the network's probabilities into the scores of mentions.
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
    calibration: Calibration = field(default_factory=Calibration)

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
            self.calibration,
        )
        encoder_header, arrays = _stored_encoder(self.encoder, embed_vectors)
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
            if header.tokeniser.removesuffix(RETOKENISE) not in TOKENISERS:
                raise ValueError(f"unknown tokeniser {header.tokeniser!r}")
            try:
                encoder = _loaded_encoder(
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
                header.calibration,
            )

    def _network_with(self, weights: Arrays) -> chainer.Chain:
        network = self.encoder.network(len(self.labels))
        set_weights(network, weights)
        return network


def _stored_encoder(encoder: Any, embed_vectors: bool) -> tuple[dict[str, Any], Arrays]:
    """The encoder's part of a model's header and arrays."""
    source = None if embed_vectors else encoder.vectors.source
    own = _EncoderHeader(encoder.vocabulary.characters, encoder.vectors.signature, source)
    header = msgspec.to_builtins(own)
    if encoder.settings.has_transformer:
        header |= encoder.header()
    arrays = with_prefix("vectors/", vectors_as_arrays(encoder.vectors)) if embed_vectors else {}
    return header, {"words": pack_words(encoder.vocabulary.words), **arrays}


def _loaded_encoder(
    settings: Settings, header: dict[str, Any], arrays: Arrays, folder: Path
) -> Encoder:
    """The encoder of a model whose file lies in `folder`."""
    own = msgspec.convert(header, _EncoderHeader)
    if own.vectors_source is None:
        vectors = vectors_from_arrays(under_prefix("vectors/", arrays), own.vectors, "")
    elif (vectors := open_vectors(own.vectors_source)).signature != own.vectors:
        raise Error(
            f"was trained with the vectors {own.vectors}, but {own.vectors_source} has changed"
        )
    vocabulary = Vocabulary(tuple(unpack_words(arrays["words"])), own.characters)
    encoder = Encoder(settings, vectors, vocabulary)
    if not settings.has_transformer:
        return encoder
    from deepexhaustive.transformer.encoder import TransformerEncoder  # slow to import

    return TransformerEncoder.stored_over(encoder, header, folder)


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
