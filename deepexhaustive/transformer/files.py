"""A pretrained transformer's files: its configuration, which files it needs, and their digest."""

import hashlib
import json
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, field

from deepexhaustive.errors import Error
from deepexhaustive.runtime.files import cache_folder, file_digest

CONFIG, SAFETENSORS, PYTORCH = "config.json", "model.safetensors", "pytorch_model.bin"
TOKENIZER, TOKENIZER_CONFIG = "tokenizer.json", "tokenizer_config.json"
WORDPIECE_VOCABULARY, BPE_VOCABULARY, BPE_MERGES = "vocab.txt", "vocab.json", "merges.txt"
SHARD_INDEXES = {weights: f"{weights}.index.json" for weights in (SAFETENSORS, PYTORCH)}
# Each of these sets of files is a whole tokenizer. The first that a model has is used.
_TOKENIZERS = (
    (TOKENIZER,),
    (TOKENIZER_CONFIG, WORDPIECE_VOCABULARY),
    (WORDPIECE_VOCABULARY,),
    (BPE_VOCABULARY, BPE_MERGES),
)
_SHARD = re.compile(r"model-\d+-of-\d+\.safetensors")
_QUICK_TO_HASH = 2**22  # bytes

_ROBERTAS = ("roberta", "xlm-roberta", "camembert")
FAMILIES = ("bert", *_ROBERTAS, "distilbert", "electra")
_DISTILBERT_KEYS = {
    "dim": "hidden_size",
    "n_layers": "num_hidden_layers",
    "n_heads": "num_attention_heads",
    "hidden_dim": "intermediate_size",
    "activation": "hidden_act",
    "dropout": "hidden_dropout_prob",
    "attention_dropout": "attention_probs_dropout_prob",
}
# Settings that would make another network, each with the one value that `bert` implements.
_FIXED = {"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False}
_FEWEST_POSITIONS = 10  # a window needs room for a word and its context
_ADVICE = (
    "choose a BERT, RoBERTa, XLM-RoBERTa, CamemBERT, DistilBERT or ELECTRA model, such as "
    "google-bert/bert-base-cased"
)

Size = Annotated[int, Meta(gt=0)]
Rate = Annotated[float, Meta(ge=0, lt=1)]
Fetch = Callable[[str], Path]  # from a file's name to its path, with a download if need be


class MissingFile(Error):
    """A model lacks its configuration, its tokenizer or its weights."""


class Config(msgspec.Struct, frozen=True):
    """A transformer's `config.json`. The defaults are those of BERT in `transformers`."""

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
    embedding_size: Size | None = None

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise ValueError("hidden_size is not a multiple of num_attention_heads")
        if self.family in _ROBERTAS and self.padding_id is None:
            raise ValueError("pad_token_id is null")
        if self.positions < _FEWEST_POSITIONS:
            raise ValueError("max_position_embeddings is too small")

    @property
    def positions(self) -> int:
        """The most pieces in one window. RoBERTa numbers them from just after its padding's id."""
        return self.position_rows - ((self.padding_id or 0) + 1 if self.family in _ROBERTAS else 0)

    @property
    def embedding_width(self) -> int:
        """A small ELECTRA has embeddings that are narrower than its layers."""
        return (
            self.embedding_size if self.embedding_size and self.family == "electra" else self.width
        )


def read_config(path: Path, name: str) -> Config:
    """`name` is what the user calls the model."""
    settings = read_json(path)
    family = settings["model_type"] = settings.get("model_type") or _unnamed_family(settings)
    if family not in FAMILIES:
        cause = f"its architecture is {family!r}" if family else "its config.json has no model_type"
        raise Error(f"{name}: {cause}; {_ADVICE}")
    if family == "distilbert":
        settings |= {
            usual: settings[own] for own, usual in _DISTILBERT_KEYS.items() if own in settings
        }
    for key, value in _FIXED.items():
        if settings.get(key, value) != value:
            raise Error(f"{name}: has {key} {settings[key]!r} in place of {value!r}; {_ADVICE}")
    try:
        return msgspec.convert(settings, Config)
    except msgspec.ValidationError as error:
        raise damaged(path, error) from error


def _unnamed_family(settings: dict[str, Any]) -> str | None:
    """Early models have no model_type. They name their class, or have BERT's two segment types."""
    if named := re.search(r"(\w+?)(For|Model)", str(settings.get("architectures"))):
        return named[1].lower().replace("xlmroberta", "xlm-roberta")
    return "bert" if settings.get("type_vocab_size") == 2 else None


def usable_files(name: str, present: Collection[str], fetch: Fetch) -> list[tuple[str, ...]]:
    """Each set of files from which the model can be read, with the preferred one first.

    The weights come last, so that an interrupted download is never taken for a whole one.
    """
    tokenizers = [files for files in _TOKENIZERS if all(file in present for file in files)]
    if not tokenizers:
        raise MissingFile(
            f"{name}: has no {TOKENIZER}, {WORDPIECE_VOCABULARY}, or {BPE_VOCABULARY} with "
            f"{BPE_MERGES}; save the model and its tokenizer to a folder with `save_pretrained` "
            "of the transformers library, and name that folder"
        )
    weights = _weight_files(name, present, fetch)
    return [(CONFIG, *tokenizer, *weights) for tokenizer in tokenizers]


def _weight_files(name: str, present: Collection[str], fetch: Fetch) -> list[str]:
    for whole, index in SHARD_INDEXES.items():
        if whole in present:
            return [whole]
        if index in present:
            places = read_json(path := fetch(index)).get("weight_map")
            if not isinstance(places, dict) or not places:
                raise damaged(path, "it has no weight_map")
            shards = sorted(set(map(str, places.values())))
            check_present(name, shards, present)
            return shards
    if shards := sorted(filter(_SHARD.fullmatch, present)):
        return shards
    raise MissingFile(
        f"{name}: has no {SAFETENSORS} or {PYTORCH}; save the model and its tokenizer to a folder "
        "with `save_pretrained` of the transformers library, and name that folder"
    )


def check_present(name: str, files: Sequence[str], present: Collection[str]) -> None:
    if absent := [file for file in files if file not in present]:
        raise MissingFile(f"{name}: lacks {absent[0]!r}; download or copy the model again")


def digest_of(folder: Path, files: Sequence[str]) -> str:
    """A SHA-256 of the files' names and contents, which is the same for a copy in any folder."""
    listing = "".join(f"{_remembered_digest(folder / file)}  {file}\n" for file in sorted(files))
    return hashlib.sha256(listing.encode()).hexdigest()


def _remembered_digest(path: Path) -> str:
    """A large file is read again only once it has been written to or replaced."""
    status = path.stat()
    if status.st_size <= _QUICK_TO_HASH:
        return file_digest(path)
    state = (path.resolve(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    note = cache_folder() / "digests" / hashlib.sha256(ascii(state).encode()).hexdigest()
    with suppress(OSError):
        if len(remembered := note.read_bytes()) == hashlib.sha256().digest_size:
            return remembered.hex()
    digest = file_digest(path)
    with suppress(OSError):  # without a cache, the file is simply read each time
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_bytes(bytes.fromhex(digest))
    return digest


def read_json(path: Path) -> dict[str, Any]:
    try:
        return msgspec.convert(json.loads(path.read_bytes()), dict)
    except (ValueError, RecursionError) as error:
        raise damaged(path, error) from error


def damaged(path: Path, cause: object) -> Error:
    cause = " ".join(str(cause).split())[:200]
    return Error(f"{path}: is damaged ({cause}); download or copy it again")
