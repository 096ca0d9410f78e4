"""Read word2vec files through gensim: binary or text, with or without a header, compressed too."""

import lzma
import tempfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from gensim.utils import open as open_compressed

from deepexhaustive.errors import Error

LONGEST_LINE = 1 << 20  # bytes


def read_word2vec(path: Path) -> tuple[list[str], np.ndarray]:
    """The N words, and their (N, D) vectors."""
    try:
        read = _load(path)
    except MemoryError as error:
        raise Error(f"{path}: its header announces more vectors than memory holds") from error
    except (ValueError, TypeError, EOFError, OSError, lzma.LZMAError, zlib.error) as error:
        raise Error(f"{path}: not a word2vec file, or a damaged one ({error})") from error
    # gensim leaves an empty row at the end for each word that the file repeats.
    words = [word for word in read.index_to_key if word is not None]
    values = read.vectors[: len(words)]
    if not values.size or not np.isfinite(values.sum(dtype=np.float64)):
        raise Error(f"{path}: holds no vectors, or values that are not finite")
    return words, values


def _load(path: Path) -> KeyedVectors:
    first, second, *_ = [fields for _, fields in islice(_rows(path), 2)] + [[], []]
    has_header = len(first) == 2 and all(field.isdigit() for field in first)
    size = int(first[1]) if has_header else len(first) - 1
    if has_header and not _is_text_row(second, size):
        return KeyedVectors.load_word2vec_format(str(path), binary=True, unicode_errors="replace")

    # gensim wants single spaces and no empty line, and would spread a lone value over a whole row.
    with tempfile.TemporaryDirectory() as folder:
        tidy, count = Path(folder, "vectors.txt"), 0
        with tidy.open("wb") as file:
            for number, fields in islice(_rows(path), has_header, None):
                if not _is_text_row(fields, size):
                    raise Error(f"{path}:{number}: expected a word and {size} numbers")
                file.write(b" ".join(fields) + b"\n")
                count += 1
        if has_header and count != int(first[0]):
            raise Error(f"{path}: holds {count} vectors, but its header says {int(first[0])}")
        if not count:
            raise Error(f"{path}: holds no vectors")
        return KeyedVectors.load_word2vec_format(
            str(tidy), no_header=True, unicode_errors="replace"
        )


def _rows(path: Path) -> Iterator[tuple[int, list[bytes]]]:
    """The number and the fields of each line that has any."""
    with open_compressed(str(path), "rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), b""), start=1):
            if fields := line.removeprefix(BOM_UTF8).split():
                yield number, fields


def _is_text_row(fields: list[bytes], size: int) -> bool:
    try:
        return len(list(map(float, fields[1:]))) == size
    except ValueError:
        return False
