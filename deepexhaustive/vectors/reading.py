"""Open bundled vectors, our own compact files, and word2vec files."""

import hashlib
import json
import logging
from pathlib import Path

import numpy as np

from deepexhaustive.errors import Error
from deepexhaustive.runtime.files import file_digest, replacing
from deepexhaustive.runtime.folders import cache_folder
from deepexhaustive.runtime.tensors import open_tensors
from deepexhaustive.settings import ASSETS
from deepexhaustive.vectors.table import DIMENSIONS, Vectors

log = logging.getLogger(__name__)

BUNDLED = ("medline", "medline-subwords")
NO_VECTORS = "none"
CACHED_FROM_BYTES = 20_000_000


def open_vectors(source: str | Path) -> Vectors:
    """Open vectors by their bundled name or their path. "none" gives a table without words."""
    if source == NO_VECTORS:
        empty = np.zeros((0, DIMENSIONS), np.float32)
        return Vectors([], empty, np.zeros(0, np.float32), NO_VECTORS, NO_VECTORS)
    if source in BUNDLED:
        return _read_compact(ASSETS / f"{source}.safetensors", str(source), str(source))
    path = Path(source).resolve()
    if not path.is_file():
        raise Error(f"{source}: no such file of vectors; the bundled ones are {', '.join(BUNDLED)}")
    if path.suffix == ".safetensors":
        return _read_compact(path, path.name, str(path))
    return _read_cached(path) if path.stat().st_size >= CACHED_FROM_BYTES else _read_word2vec(path)


def _signature(name: str, path: Path) -> str:
    return f"{name}#{file_digest(path)[:12]}"


def _read_compact(path: Path, name: str, source: str) -> Vectors:
    with open_tensors(path, "vectors") as (_, arrays):
        return Vectors.from_arrays(arrays, _signature(name, path), source)


def _read_word2vec(path: Path) -> Vectors:
    from deepexhaustive.vectors.word2vec import read_word2vec  # gensim takes long to import

    words, values = read_word2vec(path)
    ones = np.ones(len(words), np.float32)
    return Vectors(words, values, ones, _signature(path.name, path), str(path))


def _read_cached(path: Path) -> Vectors:
    """Parse a large file once, and from then on map a copy of it into memory."""
    status = path.stat()
    stamp = hashlib.sha256(repr((str(path), status.st_size, status.st_mtime_ns)).encode())
    index = cache_folder() / "vectors" / f"{stamp.hexdigest()[:16]}.json"
    matrix = index.with_suffix(".npy")
    if not (index.exists() and matrix.exists()):
        log.info("reading %s; a copy in %s will open in seconds next time", path, index.parent)
        vectors = _read_word2vec(path)
        with replacing(matrix) as draft, draft.open("wb") as file:
            np.save(file, vectors.values)
        with replacing(index) as draft:
            draft.write_text(json.dumps([vectors.signature, vectors.words]), encoding="ascii")
        del vectors
    signature, words = json.loads(index.read_bytes())
    values = np.load(matrix, mmap_mode="r")
    return Vectors(words, values, np.ones(len(words), np.float32), signature, str(path))
