"""Tell the fields of a table, which go along with a text, from a record's annotation."""

from typing import Any

from deepexhaustive.documents import Document
from deepexhaustive.formats.common.display import quote
from deepexhaustive.formats.common.input_file import InputFile
from deepexhaustive.formats.common.text_rows import (
    TEXT_FIELDS,
    find_field,
)
from deepexhaustive.formats.jsonl import label_studio
from deepexhaustive.formats.jsonl.dialects import Record, matches, text_key
from deepexhaustive.formats.jsonl.record import (
    OTHER_SPANS,
    UNANNOUNCED_KEYS,
    may_hold_annotation,
)
from deepexhaustive.formats.jsonl.writing import OWN_KEYS

NOT_ACCEPTED = ("reject", "ignore")  # Prodigy's answers


def is_row_of_texts(value: Any, file: InputFile) -> bool:
    """Whether a record is no more than a text and its fields, or the caller takes it for that."""
    if file.options.names_fields:
        return True
    if file.options.needs == "mentions" or not isinstance(value, dict):
        return False
    record = _lowered(value)
    if label_studio.is_task(record) or record.get("answer") in NOT_ACCEPTED:
        return False
    if key := text_key(record):
        return (
            key in TEXT_FIELDS
            and isinstance(record[key], str)
            and all(record[match.mentions_key] is None for match in matches(record))
            and not may_hold_annotation(record)
        )
    return find_field(value, None, TEXT_FIELDS) is not None or file.options.needs == "text"


def with_missing_fields(value: Any, columns: set[str], file: InputFile) -> Any:
    """JSON may leave out a table's empty cells. `columns` are those of an earlier row."""
    if not isinstance(value, dict) or columns.isdisjoint(value):
        return value
    missing: Record = {}
    for given, obvious in ((file.options.text_field, TEXT_FIELDS), (file.options.id_field, ())):
        if find_field(value, given, obvious) is None and (
            key := find_field(columns, given, obvious)
        ):
            missing[key] = None
    has_other_text = missing and not file.options.names_fields and text_key(_lowered(value))
    return value if has_other_text else value | missing


def refuse_mentions(row: Record, text_field: str, file: InputFile) -> None:
    """Naming the fields makes a table of a corpus, whose mentions would be lost."""
    if file.options.names_fields and file.options.needs != "text":
        record = _lowered(row) | {"text": row[text_field]}
        if key := next((m.mentions_key for m in matches(record) if record[m.mentions_key]), None):
            why = "holds mentions, which are not read with --text-field or --id-field"
            file.not_understood(f"the key {quote(key)}", why)


def _lowered(value: Record) -> Record:
    return {key.lower(): item for key, item in value.items()}


def apart_from_own_fields(value: Any) -> tuple[Any, Record]:
    """In a record that we wrote, every further key is a table's field, whatever it is called."""
    if not (isinstance(value, dict) and tuple(value)[:3] == OWN_KEYS[:3]):
        return value, {}
    fields = {key: item for key, item in value.items() if key not in OWN_KEYS}
    return {key: item for key, item in value.items() if key in OWN_KEYS}, fields


def fields_to_keep(document: Document, value: Any, own_fields: Record, file: InputFile) -> Record:
    """Of the keys that were not read as `document`, those that go along. The rest are counted.

    Tagging carries those of a raw text, but no annotation, which its new mentions would not fit.
    """
    unread, kept = dict(document.fields), {}
    if file.options.needs == "mentions":
        unread, own_fields = unread | own_fields, {}
    elif file.options.needs == "text" and isinstance(value, dict) and not document.sentences:
        names = [name for name in value if name.lower() in unread.keys() - OTHER_SPANS]
        kept = {name: value[name] for name in names}
    silent = UNANNOUNCED_KEYS | set(map(str.lower, kept))
    file.left_out.update(f"the key {quote(k)}" for k in unread if unread[k] and k not in silent)
    return kept | own_fields
