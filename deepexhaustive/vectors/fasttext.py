"""Read the word vectors of fastText's binary models through gensim, without their n-grams."""

import mmap
import re
import shutil
import struct
import tempfile
from pathlib import Path

import numpy as np
import smart_open
from smart_open.compression import get_supported_extensions

from deepexhaustive.errors import Error

_MAGIC = struct.pack("<i", 793712314)
# Early releases wrote no magic number, and began with the sizes of vectors and window.
START = re.escape(_MAGIC) + rb"|..\0\0[^\0]\0\0\0"


def read_fasttext(path: Path) -> tuple[list[str], np.ndarray]:
    """The N words, and their (N, D) vectors."""
    if path.suffix.lower() not in get_supported_extensions():
        return _read_unpacked(path, path)
    with tempfile.TemporaryDirectory() as folder:  # gensim would read the compressed bytes
        unpacked = Path(folder, "fasttext.bin")
        with smart_open.open(path, "rb") as source, unpacked.open("wb") as target:
            shutil.copyfileobj(source, target)
        return _read_unpacked(unpacked, path)


def _read_unpacked(path: Path, original: Path) -> tuple[list[str], np.ndarray]:
    from gensim.models.fasttext import load_facebook_vectors  # takes long to import

    try:
        _check_words_are_whole(path)
        read = load_facebook_vectors(str(path))
    except NotImplementedError as error:
        raise Error(f"{original}: is a fastText classifier; give its .vec file instead") from error
    except (AssertionError, struct.error) as error:
        raise EOFError("the fastText model is cut short") from error
    return list(read.index_to_key), read.vectors


def _check_words_are_whole(path: Path) -> None:
    """gensim would read for ever from a file that ends within a word."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        count_at, position = (64, 92) if data[:4] == _MAGIC else (56, 76)
        for _ in range(struct.unpack_from("<i", data, count_at)[0]):
            if (end := data.find(b"\0", position)) < 0:
                raise EOFError("the fastText model is cut short")
            position = end + 10  # past the word's frequency and its type
