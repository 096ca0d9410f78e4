"""Detect the format of another tool's file of vectors, and read or refuse it."""

import lzma
import re
import zlib
from pathlib import Path

import numpy as np
import smart_open

from deepexhaustive.errors import Error
from deepexhaustive.vectors import fasttext
from deepexhaustive.vectors.word2vec import read_word2vec

_EXPORT = "write the vectors with gensim's save_word2vec_format, and give that file"
# How a file starts that we do not read, and what to tell the user.
_REFUSALS = {
    rb"\x80[\x02-\x05]|ccopy_?reg\n": (
        "is a pickle, such as gensim's .kv or .model, and opening it could run code; "
        f"if you trust it, load it yourself, {_EXPORT}"
    ),
    rb"\x93NUMPY": f"is a NumPy matrix, without words; {_EXPORT}",
    rb"PK\x03\x04": "is a zip archive; unpack it with unzip, and give a file of vectors from it",
    rb".{257}ustar(\0|  \0)": (
        "is a tar archive; unpack it with tar -xf, and give a file of vectors from it"
    ),
    rb"\x1f\x8b|BZh[1-9]1AY|\xfd7zXZ": (
        "is a compressed file or archive; unpack it, and give the file of vectors that it holds"
    ),
    rb"\xff\xfe|\xfe\xff": "is UTF-16 text; save it as UTF-8",
}


def read_vector_file(path: Path) -> tuple[list[str], np.ndarray]:
    """The N words and the (N, D) vectors of a word2vec, GloVe or fastText file."""
    try:
        words, values = _read(path)
    except MemoryError as error:
        raise Error(f"{path}: has or announces more vectors than memory holds") from error
    except ImportError as error:
        raise Error(f"{path}: Python cannot open this compression; unpack it first") from error
    except (ValueError, TypeError, EOFError, OSError, lzma.LZMAError, zlib.error) as error:
        if isinstance(error, OSError) and error.errno:
            raise  # a failure of the system, such as a full disk, and not of the file
        raise Error(f"{path}: not a file of vectors, or a damaged one ({error})") from error
    if not values.size:
        raise Error(f"{path}: holds no vectors")
    with np.errstate(invalid="ignore"):
        finite = np.isfinite(values.sum(axis=1, dtype=np.float64))
    if not finite.all():
        raise Error(f"{path}: the vector of {words[finite.argmin()][:40]!r} is not finite")
    return words, values


def _read(path: Path) -> tuple[list[str], np.ndarray]:
    with smart_open.open(path, "rb") as file:
        head = file.read(512)
    if re.match(fasttext.START, head, re.DOTALL):
        return fasttext.read_fasttext(path)
    for start, refusal in _REFUSALS.items():
        if re.match(start, head, re.DOTALL):
            raise Error(f"{path}: {refusal}")
    return read_word2vec(path)
