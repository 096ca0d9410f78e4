"""Read the vector files of word2vec, GloVe and fastText, and refuse other files by name.

A file may be binary or text, with or without a header, and compressed or not. Of a fastText model,
only the words' vectors are read, without the n-grams.
"""

import lzma
import mmap
import re
import shutil
import struct
import tempfile
import zlib
from array import array
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import smart_open
from smart_open.compression import get_supported_extensions

from deepexhaustive.errors import Error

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
        "is a compressed file or archive; unpack it, and give the file of vectors that it contains"
    ),
    rb"\xff\xfe|\xfe\xff": "is UTF-16 text; save it as UTF-8",
}


def read_vector_file(path: Path) -> tuple[list[str], np.ndarray]:
    """The N words and the (N, D) vectors of a word2vec, GloVe or fastText file."""
    try:
        words, values = _read(path)
    except MemoryError as error:
        raise Error(f"{path}: has or announces more vectors than fit in memory") from error
    except ImportError as error:
        raise Error(f"{path}: Python cannot open this compression; unpack it first") from error
    except (ValueError, TypeError, EOFError, OSError, lzma.LZMAError, zlib.error) as error:
        if isinstance(error, OSError) and error.errno:
            raise  # a failure of the system, such as a full disk, and not of the file
        raise Error(f"{path}: not a file of vectors, or a damaged one ({error})") from error
    if not values.size:
        raise Error(f"{path}: contains no vectors")
    with np.errstate(invalid="ignore"):
        finite = np.isfinite(values.sum(axis=1, dtype=np.float64))
    if not finite.all():
        raise Error(f"{path}: the vector of {words[finite.argmin()][:40]!r} is not finite")
    return words, values


def _read(path: Path) -> tuple[list[str], np.ndarray]:
    with smart_open.open(path, "rb") as file:
        head = file.read(512)
    if re.match(_FASTTEXT_START, head, re.DOTALL):
        return read_fasttext(path)
    for start, refusal in _REFUSALS.items():
        if re.match(start, head, re.DOTALL):
            raise Error(f"{path}: {refusal}")
    return read_word2vec(path)


LONGEST_LINE = 1 << 20  # bytes
_NOT_TEXT = re.compile("[\0-\x08\x0e-\x1f\ufffd]")


def read_word2vec(path: Path) -> tuple[list[str], np.ndarray]:
    """The N words, and their (N, D) vectors. A repeated word keeps its first vector."""
    first, second, *_ = [fields for _, fields in islice(_rows(path), 2)] + [[], []]
    if not (len(first) == 2 and all(field.isdigit() for field in first)):
        return _read_text(path, len(first) - 1, announced=None)
    count, size = map(int, first)
    if _numbers(second, size) or not _contains_binary_data(path):
        return _read_text(path, size, announced=count)
    return _read_binary(path)


def _read_binary(path: Path) -> tuple[list[str], np.ndarray]:
    from gensim.models import KeyedVectors  # takes long to import

    read = KeyedVectors.load_word2vec_format(str(path), binary=True, unicode_errors="replace")
    # gensim leaves an empty row at the end for each word that the file repeats.
    words = [word for word in read.index_to_key if word is not None]
    return words, read.vectors[: len(words)]


def _read_text(path: Path, size: int, announced: int | None) -> tuple[list[str], np.ndarray]:
    """gensim would refuse tabs and empty lines, and spread a lone value over a whole row."""
    words: dict[str, None] = {}
    values, count = array("f"), 0
    for line, fields in islice(_rows(path), announced is not None, None):
        if not (numbers := _numbers(fields, size)):
            amount = size if count or announced is not None else "its vector's"
            raise Error(f"{path}, line {line}: expected a word and {amount} numbers")
        count += 1
        if (word := fields[0].decode(errors="replace")) not in words:
            words[word] = None
            values.fromlist(numbers)
    if announced not in (None, count):
        raise Error(f"{path}: contains {count} vectors, but its header says {announced}")
    return list(words), np.frombuffer(values, np.float32).reshape(len(words), max(size, 0))


def _rows(path: Path) -> Iterator[tuple[int, list[bytes]]]:
    """The number and the fields of each line that has any."""
    with smart_open.open(path, encoding="latin-1") as file:  # any bytes, and any ends of lines
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), ""), start=1):
            if fields := line.encode("latin-1").removeprefix(BOM_UTF8).split():
                yield number, fields


def _numbers(fields: list[bytes], size: int) -> list[float] | None:
    """The vector of a row of text, or None unless the row is a word and `size` numbers."""
    try:
        return list(map(float, fields[1:])) if len(fields) == size + 1 else None
    except ValueError:
        return None


def _contains_binary_data(path: Path) -> bool:
    with smart_open.open(path, encoding="utf-8", errors="replace") as file:
        return bool(_NOT_TEXT.search(file.read(LONGEST_LINE)))


_FASTTEXT_MAGIC = struct.pack("<i", 793712314)
# Early releases wrote no magic number, and began with the sizes of vectors and window.
_FASTTEXT_START = re.escape(_FASTTEXT_MAGIC) + rb"|..\0\0[^\0]\0\0\0"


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
        count_at, position = (64, 92) if data[:4] == _FASTTEXT_MAGIC else (56, 76)
        for _ in range(struct.unpack_from("<i", data, count_at)[0]):
            if (end := data.find(b"\0", position)) < 0:
                raise EOFError("the fastText model is cut short")
            position = end + 10  # past the word's frequency and its type
