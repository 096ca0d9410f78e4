"""Which of a pretrained model's files are needed, and one digest of them all."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path

from deepexhaustive.errors import Error
from deepexhaustive.runtime.files import file_digest
from deepexhaustive.runtime.user_folders import cache_folder
from deepexhaustive.transformer.config import Config, damaged, read_config, read_json

CONFIG, WEIGHTS, SHARD_INDEX = "config.json", "model.safetensors", "model.safetensors.index.json"
TOKENIZER, TOKENIZER_CONFIG = "tokenizer.json", "tokenizer_config.json"
WORDPIECE_VOCABULARY, BPE_VOCABULARY, BPE_MERGES = "vocab.txt", "vocab.json", "merges.txt"
_PICKLES = (".bin", ".pt", ".pth")
_QUICK_TO_HASH = 2**22  # bytes


class MissingFile(Error):
    """A model lacks its configuration, its tokenizer or its weights."""


def examine(
    name: str, present: Collection[str], fetch: Callable[[str], Path]
) -> tuple[Config, tuple[str, ...]]:
    """A model's configuration, and which of its files are needed. `fetch` gives a file's path.

    The weights come last, so that a download that was cut short is never taken for a whole one.
    """
    if CONFIG not in present:
        raise MissingFile(f"{name}: has no {CONFIG}; name a model that `transformers` saved")
    config = read_config(fetch(CONFIG), name)
    return config, (CONFIG, *_tokenizer_files(name, present), *_weight_files(name, present, fetch))


def _tokenizer_files(name: str, present: Collection[str]) -> list[str]:
    if TOKENIZER in present:
        return [TOKENIZER]
    if WORDPIECE_VOCABULARY in present:
        return [file for file in (TOKENIZER_CONFIG, WORDPIECE_VOCABULARY) if file in present]
    if BPE_VOCABULARY in present and BPE_MERGES in present:
        return [BPE_VOCABULARY, BPE_MERGES]
    raise MissingFile(
        f"{name}: has no {TOKENIZER}, {WORDPIECE_VOCABULARY}, or {BPE_VOCABULARY} with "
        f"{BPE_MERGES}; save the model and its tokenizer to a folder with `save_pretrained` of "
        "the transformers library, and name that folder"
    )


def _weight_files(name: str, present: Collection[str], fetch: Callable[[str], Path]) -> list[str]:
    if WEIGHTS in present:
        return [WEIGHTS]
    if SHARD_INDEX in present:
        index = fetch(SHARD_INDEX)
        if not isinstance(places := read_json(index).get("weight_map"), dict) or not places:
            raise damaged(index, "it has no weight_map")
        shards = sorted(set(map(str, places.values())))
        if absent := [shard for shard in shards if shard not in present]:
            raise MissingFile(f"{name}: lacks {absent[0]!r}; download or copy the model again")
        return shards
    pickled = any(file.endswith(_PICKLES) for file in present)
    cause = (
        "its weights are only a pickle, which could run code" if pickled else f"has no {WEIGHTS}"
    )
    raise MissingFile(
        f"{name}: {cause}; if you trust the model, save it and its tokenizer to a folder with "
        "`save_pretrained` of the transformers library, and name that folder"
    )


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
