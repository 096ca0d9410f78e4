"""Refuse a Parquet file that unpacks to far more than any real table does, before it is read."""

import io
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any, NamedTuple

import pyarrow
import pyarrow.compute
import pyarrow.parquet

from deepexhaustive.formats.input_file import MAX_RECORD, OverLimit

ALWAYS_ALLOWED_BYTES = 100_000_000
MAX_RATIO = 200  # a table of abstracts unpacks to a few times its size
ROW_TOO_LARGE = f"a row is larger than the limit of {MAX_RECORD:,} bytes"
_BYTES_PER_VALUE = 16
_DICTIONARY_PAGE, _BY_DICTIONARY, _BY_PREFIX = 2, (2, 8), 7  # Parquet's numbers for them


class _Chunk(NamedTuple):
    """Where one column of one row group lies in the file."""

    group: int
    column: int
    start: int
    size: int


class _Page(NamedTuple):
    size: int  # unpacked
    values: int
    encoding: int | None  # None for a dictionary


def unpacked_size(content: IO[bytes], metadata: Any, file_size: int) -> int:
    """Raises `OverLimit` as soon as the size is known to be too large.

    The footer may state any size, but PyArrow holds each page to the size in its own header. A
    page counts a string only once however often it is repeated, so those are measured.
    """
    limit, total = max(ALWAYS_ALLOWED_BYTES, MAX_RATIO * file_size), 0

    def count(size: int) -> None:
        nonlocal total
        if (total := total + size) > limit:
            raise OverLimit(f"unpacks to more than the limit of {limit:,} bytes for its size")

    chunks, shared = list(_chunks(content, file_size)), []
    if sum(max(0, chunk.size) for chunk in chunks) > file_size:
        raise ValueError("the columns overlap")
    for chunk in chunks:
        column = metadata.schema.column(chunk.column)
        values = by_dictionary = by_prefix = 0
        for page in _pages(content, chunk):
            count(page.size + page.values * (_BYTES_PER_VALUE + max(0, column.length or 0)))
            if page.size > MAX_RECORD * max(1, page.values):
                raise OverLimit(ROW_TOO_LARGE)
            values += 0 if page.encoding is None else page.values
            by_dictionary = values if page.encoding in _BY_DICTIONARY else by_dictionary
            by_prefix |= page.encoding == _BY_PREFIX
        if column.physical_type == "BYTE_ARRAY" and (by_dictionary or by_prefix):
            shared.append((chunk.group, [column.path], 0 if by_prefix else by_dictionary))
    for group, columns, by_dictionary in shared:
        table = pyarrow.parquet.ParquetFile(
            content, metadata=metadata, read_dictionary=columns if by_dictionary else None
        )
        batches = table.iter_batches(by_dictionary or 1, [group], columns, use_threads=False)
        # Writers give up the dictionary when it is full, so it serves only the first values.
        for batch in islice(batches, 1 if by_dictionary else None):
            count(sum(map(_unpacked_bytes, batch.columns)))
    return total


def _chunks(content: IO[bytes], file_size: int) -> Iterator[_Chunk]:
    """PyArrow's own view of these ends the process if the footer's statistics are damaged."""
    content.seek(file_size - 8)
    content.seek(file_size - 8 - int.from_bytes(content.read(4), "little"))
    for group, row_group in enumerate(_thrift_struct(content)[4]):
        for column, chunk in enumerate(row_group[1]):
            # By Parquet's field numbers: the size, and where the data and the dictionary start.
            size, data, dictionary = (chunk[3].get(number, 0) for number in (7, 9, 11))
            if chunk[3].get(5):  # the number of values
                yield _Chunk(group, column, dictionary if 0 < dictionary < data else data, size)


def _pages(content: IO[bytes], chunk: _Chunk) -> Iterator[_Page]:
    """PyArrow does not show the pages' headers."""
    position = chunk.start
    while position < chunk.start + chunk.size:
        content.seek(position)
        header = _thrift_struct(content)
        # By Parquet's field numbers: the type, both sizes, and the details of each type of page.
        kind, size, packed = (header.get(number, 0) for number in (1, 2, 3))
        details = header.get({0: 5, _DICTIONARY_PAGE: 7, 3: 8}.get(kind, 0), {})
        if min(size, packed, details.get(1, 0)) < 0:
            raise ValueError("a negative size")
        position = content.tell() + packed
        encoding = None if kind == _DICTIONARY_PAGE else details.get(4 if kind == 3 else 2)
        yield _Page(max(size, packed), details.get(1, 0), encoding)


def _thrift_struct(content: IO[bytes]) -> dict[int, Any]:
    """A struct in Thrift's compact protocol, by its fields' numbers."""
    fields: dict[int, Any] = {}
    number = 0
    while byte := content.read(1)[0]:
        number, kind = number + (byte >> 4) if byte >> 4 else _signed(content), byte & 15
        fields[number] = kind == 1 if kind in (1, 2) else _thrift_value(content, kind)
    return fields


def _thrift_value(content: IO[bytes], kind: int) -> Any:
    """A whole number, a list or a struct. Other values are only passed over."""
    if kind in (4, 5, 6):
        return _signed(content)
    if kind == 12:
        return _thrift_struct(content)
    if kind == 9:
        length, kind = divmod(content.read(1)[0], 16)
        length = length if length < 15 else _unsigned(content)
        return [_thrift_value(content, kind) for _ in range(length)]
    if length := _unsigned(content) if kind == 8 else {1: 1, 2: 1, 3: 1, 7: 8}[kind]:
        content.seek(length - 1, io.SEEK_CUR)
        return content.read(1)[0]  # which fails beyond the file's end
    return None


def _unsigned(content: IO[bytes]) -> int:
    value = 0
    for shift in range(0, 70, 7):
        value |= ((byte := content.read(1)[0]) & 127) << shift
        if byte < 128:
            break
    return value


def _signed(content: IO[bytes]) -> int:
    value = _unsigned(content)
    return value >> 1 ^ -(value & 1)


def _unpacked_bytes(array: Any) -> int:
    """What an array would take if each reference to its dictionary were a copy."""
    array = getattr(array, "storage", array)
    if pyarrow.types.is_dictionary(array.type):
        lengths = pyarrow.compute.binary_length(array.dictionary).take(array.indices)
        return pyarrow.compute.sum(lengths).as_py() or 0
    if pyarrow.types.is_struct(array.type):
        return sum(map(_unpacked_bytes, array.flatten()))
    return _unpacked_bytes(array.values) if pyarrow.types.is_nested(array.type) else array.nbytes
