"""Parquet. Its rows are read as JSON records are, and written one for each mention."""

import io
import json
import pickle
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from importlib import import_module
from itertools import chain, islice
from typing import IO, Any

from deepexhaustive.documents import Document
from deepexhaustive.formats.input_file import (
    BLOCK,
    MAX_RECORD,
    InputFile,
    Malformed,
    OverLimit,
    compression,
)
from deepexhaustive.formats.jsonl import to_documents
from deepexhaustive.formats.tables import as_text, choose_fields, refuse_table_of_mentions
from deepexhaustive.formats.writing import to_utf8

_DAMAGE = (OSError, ValueError, OverflowError, LookupError, TypeError, AttributeError)
_ROWS_AT_ONCE, _BYTES_AT_ONCE = 256, 10_000_000
Rows = list[dict[str, Any]]
_ROWS_PER_GROUP = 20_000


def read(file: InputFile) -> Iterator[Document]:
    _require_pyarrow("reading")
    import pyarrow.parquet

    from deepexhaustive.formats.parquet_size import unpacked_size

    # Parquet's index is at its end, so a pipe must be read whole.
    in_place = file.path.is_file() and not compression(file.path)
    with file.path.open("rb") if in_place else io.BytesIO(file.load()) as content:
        try:
            # By default, PyArrow would hold a whole row group, which is often the whole file.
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
    from deepexhaustive.formats.parquet_size import ROW_TOO_LARGE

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
    _require_pyarrow("writing")
    import pyarrow.parquet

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
    import pyarrow as pa

    text, number = pa.string(), pa.int64()
    own = {"document": text, "start": number, "end": number, "type": text, "text": text}
    own |= {"score": pa.float64(), "fragments": pa.list_(pa.list_(number))}
    fields: dict[str, Any] = {}
    for _ in range(2):  # again, since a type that a later group widened must fit the earlier ones
        for group in _groups(waiting):
            for name in dict.fromkeys(name for row in group for name in row if name not in own):
                values = [row.get(name) for row in group]
                fields[name] = _widened(fields.get(name, pa.null()), values)
    return own | {name: text if "struct<>" in str(t) else t for name, t in fields.items()}


def _widened(type_: Any, values: list[Any]) -> Any:
    import pyarrow as pa

    try:
        schemas = [pa.schema([("", one)]) for one in (type_, pa.array(values).type)]
        wider = pa.unify_schemas(schemas, promote_options="permissive").field(0).type
        pa.array(values, wider)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return pa.string()
    return wider


def _column(group: Rows, name: str, type_: Any, left_out: Counter[str]) -> Any:
    import pyarrow as pa

    values = [row.get(name) for row in group]
    if type_ == pa.string():
        values = [v if v is None else to_utf8(as_text(v), left_out).decode() for v in values]
    return pa.array(values, type_)


def _require_pyarrow(purpose: str) -> None:
    try:
        import_module("pyarrow.parquet")
    except ImportError as error:
        raise Malformed(f"{purpose} Parquet needs PyArrow: pip install pyarrow") from error
