"""Load word vectors by name or path, and cache large files for memory mapping."""

import hashlib
import json
import logging
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np

from deepexhaustive.errors import Error
from deepexhaustive.model.vectors import DIMENSIONS, Vectors
from deepexhaustive.recipes import ASSETS
from deepexhaustive.runtime.files import (
    add_input,
    cache_folder,
    expand_home,
    file_digest,
    replacing,
)
from deepexhaustive.runtime.tensors import Arrays, open_tensors, pack_words, unpack_words

log = logging.getLogger(__name__)

BUNDLED = ("medline", "medline-subwords")
NO_VECTORS = "none"
CACHED_FROM_BYTES = 20_000_000

_in_use: WeakValueDictionary[object, Vectors] = WeakValueDictionary()


def open_vectors(source: str | Path) -> Vectors:
    """Open vectors by their bundled name or their path. "none" gives a table without words."""
    if source == NO_VECTORS:
        empty = np.zeros((0, DIMENSIONS), np.float32)
        return Vectors([], empty, np.zeros(0, np.float32), NO_VECTORS, NO_VECTORS)
    if source in BUNDLED:
        return _open_file(ASSETS / f"{source}.safetensors", str(source), str(source))
    path = expand_home(source).resolve()
    if path.is_dir():
        raise Error(f"{source}: is a folder; give a file of vectors")
    if not path.is_file():
        choices = f"{', '.join(BUNDLED)} or {NO_VECTORS}"
        raise Error(f"{source}: no such file of vectors; give a file, {choices}")
    return _open_file(path, path.name, str(path))


def _open_file(path: Path, name: str, source: str) -> Vectors:
    """All jobs that use the same unchanged file share one copy of it in memory."""
    add_input(path)
    status = path.stat()
    key = (source, status.st_ino, status.st_size, status.st_ctime_ns)
    if (vectors := _in_use.get(key)) is None:
        if path.suffix.lower() == ".safetensors":
            vectors = _read_compact(path, name, source)
        else:
            vectors = _read_cached(path) if status.st_size >= CACHED_FROM_BYTES else _parse(path)
        _in_use[key] = vectors
    return vectors


def vectors_as_arrays(vectors: Vectors) -> Arrays:
    return {"words": pack_words(vectors.words), "values": vectors.values, "scales": vectors.scales}


def vectors_from_arrays(arrays: Arrays, signature: str, source: str) -> Vectors:
    words = unpack_words(arrays["words"])
    return Vectors(words, arrays["values"], arrays["scales"].astype(np.float32), signature, source)


def _signature(name: str, path: Path) -> str:
    return f"{name}#{file_digest(path)[:12]}"


def _read_compact(path: Path, name: str, source: str) -> Vectors:
    with open_tensors(path, "vectors") as (_, arrays):
        return vectors_from_arrays(arrays, _signature(name, path), source)


def _parse(path: Path) -> Vectors:
    from deepexhaustive.vectors.other_formats import read_vector_file  # tagging does without it

    return _unscaled(*read_vector_file(path), _signature(path.name, path), path)


def _unscaled(words: list[str], values: np.ndarray, signature: str, path: Path) -> Vectors:
    return Vectors(words, values, np.ones(len(words), np.float32), signature, str(path))


def _read_cached(path: Path) -> Vectors:
    """Parse a large file once, and from then on map a copy of it into memory."""
    status = path.stat()
    stamp = hashlib.sha256(repr((str(path), status.st_size, status.st_mtime_ns)).encode())
    index = cache_folder() / "vectors" / f"{stamp.hexdigest()[:16]}.json"
    if cached := _open_copy(index, path):
        return cached
    log.info("reading %s; a copy in %s will open in seconds next time", path, index.parent)
    vectors = _parse(path)
    try:
        _save_copy(vectors, index)
    except OSError as error:
        log.warning("no copy was kept in %s: %s", index.parent, error.strerror or error)
    return _open_copy(index, path) or vectors


def _open_copy(index: Path, original: Path) -> Vectors | None:
    """None if the copy is missing or damaged."""
    try:
        signature, words = json.loads(index.read_bytes())
        values = np.lib.format.open_memmap(index.with_suffix(".npy"), mode="r")
        return _unscaled(words, values, signature, original)
    except (OSError, ValueError, TypeError):
        return None


def _save_copy(vectors: Vectors, index: Path) -> None:
    matrix = index.with_suffix(".npy")
    with replacing(matrix) as draft, draft.open("wb") as file:
        np.save(file, vectors.values)
    with replacing(index) as draft:
        draft.write_text(json.dumps([vectors.signature, vectors.words]), encoding="ascii")
