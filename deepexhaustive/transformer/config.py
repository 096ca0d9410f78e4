"""The sizes of a transformer, from its `config.json`."""

import json
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, field

from deepexhaustive.errors import Error

FAMILIES = ("bert", "roberta", "xlm-roberta")
# Settings that would make another network, each with the one value that `network` implements.
_FIXED = {"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False}
_FEWEST_POSITIONS = 10  # a window needs room for a word and its context
_ADVICE = "choose a BERT, RoBERTa or XLM-RoBERTa model, such as google-bert/bert-base-cased"

Size = Annotated[int, Meta(gt=0)]
Rate = Annotated[float, Meta(ge=0, lt=1)]


class Config(msgspec.Struct, frozen=True):
    """The defaults are those of the `transformers` library."""

    family: str = field(name="model_type")
    width: Size = field(name="hidden_size", default=768)
    layers: Size = field(name="num_hidden_layers", default=12)
    heads: Size = field(name="num_attention_heads", default=12)
    inner_width: Size = field(name="intermediate_size", default=3072)
    position_rows: Size = field(name="max_position_embeddings", default=512)
    padding_id: Annotated[int, Meta(ge=0)] | None = field(name="pad_token_id", default=1)
    epsilon: Rate = field(name="layer_norm_eps", default=1e-12)
    dropout: Rate = field(name="hidden_dropout_prob", default=0.1)
    attention_dropout: Rate = field(name="attention_probs_dropout_prob", default=0.1)

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise ValueError("hidden_size is not a multiple of num_attention_heads")
        if self.family != "bert" and self.padding_id is None:
            raise ValueError("pad_token_id is null")
        if self.positions < _FEWEST_POSITIONS:
            raise ValueError("max_position_embeddings is too small")

    @property
    def positions(self) -> int:
        """The most pieces in one window. RoBERTa numbers them from just after its padding's id."""
        return self.position_rows - (0 if self.family == "bert" else (self.padding_id or 0) + 1)


def read_config(path: Path, name: str) -> Config:
    """`name` is what the user calls the model."""
    settings = read_json(path)
    if (family := settings.get("model_type")) not in FAMILIES:
        cause = f"its architecture is {family!r}" if family else "its config.json has no model_type"
        raise Error(f"{name}: {cause}; {_ADVICE}")
    for key, value in _FIXED.items():
        if settings.get(key, value) != value:
            raise Error(f"{name}: has {key} {settings[key]!r} in place of {value!r}; {_ADVICE}")
    try:
        return msgspec.convert(settings, Config)
    except msgspec.ValidationError as error:
        raise damaged(path, error) from error


def read_json(path: Path) -> dict[str, Any]:
    try:
        return msgspec.convert(json.loads(path.read_bytes()), dict)
    except (ValueError, RecursionError) as error:
        raise damaged(path, error) from error


def damaged(path: Path, cause: object) -> Error:
    cause = " ".join(str(cause).split())
    return Error(f"{path}: is damaged ({cause}); download or copy it again")
