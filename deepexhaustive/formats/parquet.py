"""Parquet. Its rows are read as JSON records are, and written one for each mention."""

import io
import json
import pickle
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any, NamedTuple

import pyarrow
import pyarrow.compute
import pyarrow.parquet

from deepexhaustive.documents import Document
from deepexhaustive.formats.input_file import BLOCK, MAX_RECORD, InputFile, Malformed, OverLimit
from deepexhaustive.formats.jsonl import to_documents
from deepexhaustive.formats.tables import as_text, choose_fields, refuse_table_of_mentions
from deepexhaustive.formats.writing import to_utf8
from deepexhaustive.runtime.files import compression

_DAMAGE = (OSError, ValueError, OverflowError, LookupError, TypeError, AttributeError)
_ROWS_AT_ONCE, _BYTES_AT_ONCE = 256, 10_000_000
Rows = list[dict[str, Any]]
_ROWS_PER_GROUP = 20_000


def read(file: InputFile) -> Iterator[Document]:
    # Parquet's index is at its end, so a pipe must be read whole.
    in_place = file.path.is_file() and not compression(file.path)
    with file.path.open("rb") if in_place else io.BytesIO(file.load()) as content:
        try:
            # By default, PyArrow would load a whole row group, which is often the whole file.
            table = pyarrow.parquet.ParquetFile(content, buffer_size=BLOCK, pre_buffer=False)
            if file.options.names_fields:
                choose_fields(table.schema_arrow.names, file)
            else:
                refuse_table_of_mentions(table.schema_arrow.names)
            size = unpacked_size(content, table.metadata, content.seek(0, io.SEEK_END))
            features = _features(table.schema_arrow.metadata or {}, file)
            rows = _rows(table, size)
            yield from to_documents(
                (_with_label_names(row, features) for row in rows) if features else rows, file
            )
        except (pyarrow.ArrowException, RecursionError, *_DAMAGE) as error:
            raise Malformed("the Parquet data is cut short or damaged") from error


def _rows(table: Any, size: int) -> Iterator[dict[str, Any]]:
    fitting = _BYTES_AT_ONCE * table.metadata.num_rows // max(1, size)
    for batch in table.iter_batches(max(1, min(fitting, _ROWS_AT_ONCE)), use_threads=False):
        rows = (batch.slice(k, 1) for k in range(len(batch)))
        if batch.nbytes > MAX_RECORD and any(row.nbytes > MAX_RECORD for row in rows):
            raise OverLimit(ROW_TOO_LARGE)
        yield from batch.to_pylist()


def _features(metadata: dict[bytes, bytes], file: InputFile) -> dict[str, Any]:
    """How the `datasets` library describes the columns that have numbered labels in their lists."""
    if file.options.tag_names:
        return {}
    try:
        features = json.loads(metadata[b"huggingface"])["info"]["features"]
        return {
            key: feature
            for key, feature in features.items()
            if '"names":' in json.dumps(feature) and "names" not in feature
        }
    except (RecursionError, *_DAMAGE):
        return {}


def _with_label_names(value: Any, feature: Any) -> Any:
    """A value with names for its numbered labels, and None for a number that has no name."""
    if isinstance(feature, list) and feature:  # a list is described as [item] or {"feature": item}
        return _with_label_names(value, feature[0])
    if not isinstance(feature, dict):
        return value
    if "feature" in feature and "_type" in feature:
        return _with_label_names(value, feature["feature"])
    if isinstance(value, list):
        return [_with_label_names(item, feature) for item in value]
    if isinstance(value, dict):
        return {key: _with_label_names(item, feature.get(key)) for key, item in value.items()}
    if isinstance(value, int) and isinstance(names := feature.get("names"), list):
        return str(names[value]) if 0 <= value < len(names) else None
    return value


def render(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[bytes]:
    """Parquet needs each column's type before the first row, and a field may first appear in the
    last document. So the rows wait in a temporary file until all have been seen."""
    with tempfile.TemporaryFile() as waiting, tempfile.TemporaryFile() as output:
        rows = chain.from_iterable(document.mention_rows() for document in documents)
        while group := list(islice(rows, _ROWS_PER_GROUP)):
            pickle.dump(group, waiting)
        schema = _schema(waiting)
        names = [to_utf8(name, left_out).decode() for name in schema]
        written = pyarrow.schema(zip(names, schema.values(), strict=True))
        with pyarrow.parquet.ParquetWriter(output, written) as writer:
            for group in _groups(waiting):
                columns = [_column(group, name, type_, left_out) for name, type_ in schema.items()]
                writer.write_table(pyarrow.table(columns, schema=written))
        output.seek(0)
        yield from iter(lambda: output.read(BLOCK), b"")


def _groups(waiting: IO[bytes]) -> Iterator[Rows]:
    end = waiting.seek(0, 2)
    waiting.seek(0)
    while waiting.tell() < end:
        yield pickle.load(waiting)


def _schema(waiting: IO[bytes]) -> dict[str, Any]:
    """Each column's type. A field whose values share no type that Parquet has becomes text."""
    text, number = pyarrow.string(), pyarrow.int64()
    own = {"document": text, "start": number, "end": number, "type": text, "text": text}
    own |= {"score": pyarrow.float64(), "fragments": pyarrow.list_(pyarrow.list_(number))}
    fields: dict[str, Any] = {}
    for _ in range(2):  # again, since a type that a later group widened must fit the earlier ones
        for group in _groups(waiting):
            for name in dict.fromkeys(name for row in group for name in row if name not in own):
                values = [row.get(name) for row in group]
                fields[name] = _widened(fields.get(name, pyarrow.null()), values)
    return own | {name: text if "struct<>" in str(t) else t for name, t in fields.items()}


def _widened(type_: Any, values: list[Any]) -> Any:
    try:
        schemas = [pyarrow.schema([("", one)]) for one in (type_, pyarrow.array(values).type)]
        wider = pyarrow.unify_schemas(schemas, promote_options="permissive").field(0).type
        pyarrow.array(values, wider)
    except (pyarrow.ArrowException, OverflowError, TypeError, ValueError):
        return pyarrow.string()
    return wider


def _column(group: Rows, name: str, type_: Any, left_out: Counter[str]) -> Any:
    values = [row.get(name) for row in group]
    if type_ == pyarrow.string():
        values = [v if v is None else to_utf8(as_text(v), left_out).decode() for v in values]
    return pyarrow.array(values, type_)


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

    The footer may state any size, but PyArrow limits each page to the size in its own header. A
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
