"""Refuse a Parquet file that unpacks to far more than any real table does, before it is read."""

from typing import IO, Any

import pyarrow
import pyarrow.compute
import pyarrow.parquet

from deepexhaustive.formats.common.input_file import MAX_RECORD, OverLimit

ALWAYS_ALLOWED_BYTES = 100_000_000
MAX_RATIO = 200  # a table of abstracts unpacks to a few times its size
ROW_TOO_LARGE = f"a row is larger than the limit of {MAX_RECORD:,} bytes"
_BYTES_PER_VALUE = 16
# Measuring a column of a row group holds it in memory, so one that has more than this besides
# its dictionary is taken at its word.
_MAX_MEASURED_BYTES = 4_000_000


def unpacked_size(content: IO[bytes], metadata: Any, file_size: int) -> int:
    """Raises `OverLimit` as soon as the size is known to be too large.

    The footer states most sizes, but counts a string only once however often it is repeated.
    """
    limit, total = max(ALWAYS_ALLOWED_BYTES, MAX_RATIO * file_size), 0

    def count(size: int) -> None:
        nonlocal total
        if (total := total + size) > limit:
            raise OverLimit(f"unpacks to more than the limit of {limit:,} bytes for its size")

    chunks = [
        (group, metadata.row_group(group).column(k), metadata.schema.column(k).length or 0)
        for group in range(metadata.num_row_groups)
        for k in range(metadata.num_columns)
    ]
    for group, chunk, fixed_length in chunks:
        count(chunk.total_uncompressed_size + chunk.num_values * (_BYTES_PER_VALUE + fixed_length))
        if chunk.total_uncompressed_size > MAX_RECORD * max(1, metadata.row_group(group).num_rows):
            raise OverLimit(ROW_TOO_LARGE)
    for group, chunk, _ in chunks:
        if not _needs_measuring(chunk):
            continue
        columns, by_prefix = [chunk.path_in_schema], "DELTA_BYTE_ARRAY" in chunk.encodings
        table = pyarrow.parquet.ParquetFile(
            content, metadata=metadata, read_dictionary=None if by_prefix else columns
        )
        count(-chunk.total_uncompressed_size)
        rows_at_once = 1 if by_prefix else max(1, metadata.row_group(group).num_rows)
        for batch in table.iter_batches(rows_at_once, [group], columns, use_threads=False):
            count(sum(map(_unpacked_bytes, batch.columns)))
    return total


def _needs_measuring(chunk: Any) -> bool:
    rest = chunk.total_compressed_size
    if chunk.has_dictionary_page:
        rest -= chunk.data_page_offset - chunk.dictionary_page_offset
    shares_bytes = chunk.has_dictionary_page or "DELTA_BYTE_ARRAY" in chunk.encodings
    return chunk.physical_type == "BYTE_ARRAY" and shares_bytes and rest <= _MAX_MEASURED_BYTES


def _unpacked_bytes(array: Any) -> int:
    """What an array would take if each reference to its dictionary were a copy."""
    array = getattr(array, "storage", array)
    if pyarrow.types.is_dictionary(array.type):
        lengths = pyarrow.compute.binary_length(array.dictionary).take(array.indices)
        return pyarrow.compute.sum(lengths).as_py() or 0
    if pyarrow.types.is_struct(array.type):
        return sum(map(_unpacked_bytes, array.flatten()))
    return _unpacked_bytes(array.values) if pyarrow.types.is_nested(array.type) else array.nbytes
