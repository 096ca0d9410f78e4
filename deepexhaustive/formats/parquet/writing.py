"""Write one row for each mention, with its document's fields.

Parquet needs each column's type before the first row, and a field of a JSON table may first appear
in its last record. So the rows wait in a temporary file until all have been seen.
"""

import pickle
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

from deepexhaustive.documents import Document
from deepexhaustive.formats.common.field_values import as_text
from deepexhaustive.formats.common.losses import to_utf8
from deepexhaustive.formats.parquet.library import require_pyarrow

Rows = list[dict[str, Any]]

_ROWS_PER_GROUP = 20_000
_BLOCK = 1 << 20


def render(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[bytes]:
    require_pyarrow("writing")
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
        yield from iter(lambda: output.read(_BLOCK), b"")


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
