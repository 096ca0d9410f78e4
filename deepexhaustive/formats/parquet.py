"""Parquet, as Hugging Face's data sets have it. Its rows are read like JSON records."""

import io
import json
from collections.abc import Iterator
from typing import Any

from deepexhaustive.documents import Document
from deepexhaustive.formats.common.input_file import InputFile, Malformed
from deepexhaustive.formats.common.paths import compression
from deepexhaustive.formats.jsonl.reading import to_documents

_ROWS_AT_ONCE = 256


def read(file: InputFile) -> Iterator[Document]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError as error:
        raise Malformed("reading Parquet needs PyArrow: pip install pyarrow") from error

    # Parquet's index is at its end, so a pipe must be read whole.
    in_place = file.path.is_file() and not compression(file.path)
    with file.path.open("rb") if in_place else io.BytesIO(file.load()) as content:
        try:
            table = pyarrow.parquet.ParquetFile(content)
            batches = table.iter_batches(_ROWS_AT_ONCE, use_threads=False)
            rows = (row for batch in batches for row in batch.to_pylist())
            yield from to_documents(rows, file, _tag_names(table.schema_arrow.metadata or {}))
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            raise Malformed("the Parquet data is cut short or damaged") from error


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
