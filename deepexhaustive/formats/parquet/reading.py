"""Read Parquet: a table of texts, or a data set of Hugging Face's. Rows are like JSON records."""

import io
import json
from collections.abc import Iterator
from typing import Any

from deepexhaustive.documents import Document
from deepexhaustive.formats.common.input_file import (
    BLOCK,
    MAX_RECORD,
    InputFile,
    Malformed,
    OverLimit,
)
from deepexhaustive.formats.common.paths import compression
from deepexhaustive.formats.common.text_rows import choose_fields, refuse_table_of_mentions
from deepexhaustive.formats.jsonl.reading import to_documents
from deepexhaustive.formats.parquet.library import require_pyarrow

_ROWS_AT_ONCE, _BYTES_AT_ONCE = 256, 10_000_000


def read(file: InputFile) -> Iterator[Document]:
    require_pyarrow("reading")
    import pyarrow.parquet

    from deepexhaustive.formats.parquet.size import unpacked_size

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
            names = _tag_names(table.schema_arrow.metadata or {})
            yield from to_documents(_rows(table, size), file, names)
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            raise Malformed("the Parquet data is cut short or damaged") from error


def _rows(table: Any, size: int) -> Iterator[dict[str, Any]]:
    from deepexhaustive.formats.parquet.size import ROW_TOO_LARGE

    fitting = _BYTES_AT_ONCE * table.metadata.num_rows // max(1, size)
    for batch in table.iter_batches(max(1, min(fitting, _ROWS_AT_ONCE)), use_threads=False):
        rows = (batch.slice(k, 1) for k in range(len(batch)))
        if batch.nbytes > MAX_RECORD and any(row.nbytes > MAX_RECORD for row in rows):
            raise OverLimit(ROW_TOO_LARGE)
        yield from batch.to_pylist()


def _tag_names(metadata: dict[bytes, bytes]) -> dict[str, list[str]]:
    """The names of each column's numbered tags, as the `datasets` library records them."""
    try:
        features = json.loads(metadata[b"huggingface"])["info"]["features"]
        return {key.lower(): _names(feature) for key, feature in features.items()}
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
        return {}


def _names(feature: Any) -> list[str]:
    """A column of lists is described as [item] or as {"feature": item}."""
    item = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
    return [str(name) for name in item.get("names") or ()] if isinstance(item, dict) else []
