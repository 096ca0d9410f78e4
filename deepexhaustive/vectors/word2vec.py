"""Read word2vec and GloVe files: binary or text, with or without a header, compressed or not."""

import re
from array import array
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import smart_open

from deepexhaustive.errors import Error

LONGEST_LINE = 1 << 20  # bytes
_NOT_TEXT = re.compile("[\0-\x08\x0e-\x1f\ufffd]")


def read_word2vec(path: Path) -> tuple[list[str], np.ndarray]:
    """The N words, and their (N, D) vectors. A repeated word keeps its first vector."""
    first, second, *_ = [fields for _, fields in islice(_rows(path), 2)] + [[], []]
    if not (len(first) == 2 and all(field.isdigit() for field in first)):
        return _read_text(path, len(first) - 1, announced=None)
    count, size = map(int, first)
    if _numbers(second, size) or not _holds_binary_data(path):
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
        raise Error(f"{path}: holds {count} vectors, but its header says {announced}")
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


def _holds_binary_data(path: Path) -> bool:
    with smart_open.open(path, encoding="utf-8", errors="replace") as file:
        return bool(_NOT_TEXT.search(file.read(LONGEST_LINE)))
