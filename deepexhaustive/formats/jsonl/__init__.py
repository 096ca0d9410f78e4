"""Read JSON lines and arrays, in many dialects. Ours holds everything that a `Document` does."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from deepexhaustive.documents import Document, Mention, Offsets, Sentence
from deepexhaustive.formats.display import quote
from deepexhaustive.formats.input_file import InputFile, Malformed
from deepexhaustive.formats.jsonl import label_studio
from deepexhaustive.formats.jsonl.dialects import JsonRecord, matches, text_key
from deepexhaustive.formats.jsonl.record import (
    ID_KEYS,
    OTHER_SPANS,
    UNANNOUNCED_KEYS,
    may_hold_annotation,
    to_document,
)
from deepexhaustive.formats.jsonl.writers import OWN_KEYS
from deepexhaustive.formats.records import expected_shape, records
from deepexhaustive.formats.tables import (
    TEXT_FIELDS,
    choose_fields,
    find_field,
    row_document,
)

# The keys under which a file that is one object may hold its records.
_WRAPPERS = ("annotations", "data", "documents", "examples", "records")
_NOT_ACCEPTED = ("reject", "ignore")  # Prodigy's answers


def read(file: InputFile) -> Iterator[Document]:
    values = (inner for outer in records(file) for inner in _unwrapped(outer, file))
    return to_documents(values, file)


def to_documents(values: Iterable[Any], file: InputFile) -> Iterator[Document]:
    """One document per record, except that consecutive sentences with one `doc_id` are joined."""
    waiting: list[Document] = []
    for document, is_sentence in _each_record(values, file):
        if waiting and not (is_sentence and waiting[0].id == document.id):
            yield _joined(waiting)
            waiting = []
        if is_sentence:
            waiting.append(document)
        else:
            yield document
    if waiting:
        yield _joined(waiting)


def _each_record(values: Iterable[Any], file: InputFile) -> Iterator[tuple[Document, bool]]:
    """Each record's document, and whether that is a sentence of a larger one."""
    annotated, other_keys, columns = False, set[str](), set[str]()
    for number, value in enumerate(values, 1):
        with file.record(f"record {number}"), expected_shape():
            value = _with_missing_fields(value, columns, file)
            if file.options.needs != "text" and not file.options.names_fields:
                value = _with_usual_text_key(value)
            if _is_row_of_texts(value, file):
                columns = set(value)
                text_fields, id_field = choose_fields(value, file)
                refuse_mentions(value, text_fields[-1], file)
                yield row_document(value, text_fields, id_field, number, file), False
                continue
            if not (result := read_record(value, number, file)):
                continue
            record, document, has_mention_key = result
            if not (annotated := annotated or has_mention_key):
                other_keys |= record.keys() - {*ID_KEYS, text_key(record)}
            yield document, "doc_id" in record and "tokens" in record and bool(document.sentences)
    if other_keys and not annotated and file.options.needs == "mentions":
        file.line, keys = 0, quote(", ".join(sorted(other_keys)), 80)
        file.not_understood("no record", f"has mentions in a known dialect; their keys are {keys}")


def read_record(
    value: Any, number: int, file: InputFile
) -> tuple[JsonRecord, Document, bool] | None:
    """The record, its document, and whether it has a key for mentions. None if not accepted."""
    value, own_fields = _apart_from_own_fields(value)
    if (record := _accepted(value, file)) is None:
        return None
    document, has_mention_key = to_document(record, number, file)
    fields = _fields_to_keep(document, value, own_fields, file)
    return record, replace(document, fields=fields), has_mention_key


def _unwrapped(value: Any, file: InputFile) -> list[Any]:
    if isinstance(value, dict) and not text_key(_lowered(value)):
        if isinstance(value.get(find_field(value, file.options.text_fields[-1], TEXT_FIELDS)), str):
            return [value]
        for key in _WRAPPERS:
            if isinstance(value.get(key), list) and not isinstance(value.get("data"), dict):
                return [item for item in value[key] if item is not None]
    return [value]


def _accepted(value: Any, file: InputFile) -> JsonRecord | None:
    """The record with its keys in lower case, or None if its annotators did not accept it."""
    if isinstance(value, list):  # spaCy's pairs
        if all(isinstance(item, str) for item in value):
            raise Malformed('expected records such as {"text": "…"}, not a list of strings')
        text, annotations = value
        value = {"text": text} | (
            annotations if isinstance(annotations, dict) else {"spans": annotations}
        )
    record = _lowered(value)
    if record.get("answer") in _NOT_ACCEPTED:
        file.left_out["records that were not accepted"] += 1
        return None
    return label_studio.flatten(record, file) if label_studio.is_task(record) else record


def _joined(parts: Sequence[Document]) -> Document:
    """One document with a line for each part."""
    mentions: list[Mention] = []
    sentences: list[Sentence] = []
    by = 0
    for part in parts:
        for m in part.mentions:
            fragments = _moved(m.fragments, by)
            mentions.append(replace(m, start=m.start + by, end=m.end + by, fragments=fragments))
        sentences += [
            Sentence(s.start + by, s.end + by, _moved(s.tokens, by)) for s in part.sentences
        ]
        by += len(part.text) + 1
    text = "\n".join(part.text for part in parts)
    return Document(parts[0].id, text, tuple(mentions), tuple(sentences))


def _moved(offsets: tuple[Offsets, ...], by: int) -> tuple[Offsets, ...]:
    return tuple((start + by, end + by) for start, end in offsets)


def _is_row_of_texts(value: Any, file: InputFile) -> bool:
    """Whether a record is a table's row, with a text and fields but no annotation."""
    if file.options.names_fields:
        return True
    if file.options.needs == "mentions" or not isinstance(value, dict):
        return False
    record = _lowered(value)
    if label_studio.is_task(record) or record.get("answer") in _NOT_ACCEPTED:
        return False
    if key := text_key(record):
        return (
            key in TEXT_FIELDS
            and isinstance(record[key], str)
            and all(record[match.mentions_key] is None for match in matches(record))
            and not may_hold_annotation(record)
        )
    return find_field(value, None, TEXT_FIELDS) is not None or file.options.needs == "text"


def _with_missing_fields(value: Any, columns: set[str], file: InputFile) -> Any:
    """JSON may leave out a table's empty cells. `columns` are those of an earlier row."""
    if not isinstance(value, dict) or columns.isdisjoint(value):
        return value
    missing: JsonRecord = {}
    texts = [(given, TEXT_FIELDS) for given in file.options.text_fields]
    for given, obvious in (*texts, (file.options.id_field, ())):
        if find_field(value, given, obvious) is None and (
            key := find_field(columns, given, obvious)
        ):
            missing[key] = None
    has_other_text = missing and not file.options.names_fields and text_key(_lowered(value))
    return value if has_other_text else value | missing


def _with_usual_text_key(value: Any) -> Any:
    """Beside mentions, a field such as `abstract` is the text that they index, even if null."""
    if isinstance(value, dict) and not text_key(_lowered(value)):
        field = find_field(value, None, TEXT_FIELDS)
        if field and _mentions_key(value, field):
            return {k: v for k, v in value.items() if k != field} | {"text": value[field] or ""}
    return value


def _mentions_key(row: JsonRecord, text_field: str) -> str | None:
    """The key of the mentions that a row has, whatever its text is called."""
    record = _lowered(row) | {"text": row[text_field] or ""}
    return next((m.mentions_key for m in matches(record) if record[m.mentions_key]), None)


def refuse_mentions(row: JsonRecord, text_field: str, file: InputFile) -> None:
    """Refuse an annotated record under --text-field or --id-field, which would drop mentions."""
    wanted = file.options.names_fields and file.options.needs != "text"
    if wanted and (key := _mentions_key(row, text_field)):
        why = "holds mentions, which are not read with --text-field or --id-field"
        file.not_understood(f"the key {quote(key)}", why)


def _lowered(value: JsonRecord) -> JsonRecord:
    return {key.lower(): item for key, item in value.items()}


def _apart_from_own_fields(value: Any) -> tuple[Any, JsonRecord]:
    """Split a record that we wrote into our own keys and the fields of its table's row."""
    if not (isinstance(value, dict) and tuple(value)[:3] == OWN_KEYS[:3]):
        return value, {}
    fields = {key: item for key, item in value.items() if key not in OWN_KEYS}
    return {key: item for key, item in value.items() if key in OWN_KEYS}, fields


def _fields_to_keep(
    document: Document, value: Any, own_fields: JsonRecord, file: InputFile
) -> JsonRecord:
    """The unread keys that become the document's fields. The others count as left out.

    Tagging keeps the fields of raw text, but no annotation, which would not fit the new mentions.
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
