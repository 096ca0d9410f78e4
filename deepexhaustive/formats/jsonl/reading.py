"""Read JSON records as documents."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from deepexhaustive.documents import Document, Mention, Offsets, Sentence
from deepexhaustive.formats.common.display import quote
from deepexhaustive.formats.common.input_file import InputFile
from deepexhaustive.formats.common.json_records import expected_shape, records
from deepexhaustive.formats.common.text_rows import (
    TEXT_FIELDS,
    choose_fields,
    find_field,
    row_document,
)
from deepexhaustive.formats.jsonl import label_studio
from deepexhaustive.formats.jsonl.dialects import Record, matches, text_key
from deepexhaustive.formats.jsonl.record import (
    ID_KEYS,
    UNANNOUNCED_KEYS,
    TagNames,
    may_hold_annotation,
    to_document,
)
from deepexhaustive.formats.jsonl.writing import OWN_KEYS

# The keys under which a file that is one object may hold its records.
_WRAPPERS = ("annotations", "data", "documents", "examples", "records")
_NOT_ACCEPTED = ("reject", "ignore")  # Prodigy's answers


def read(file: InputFile) -> Iterator[Document]:
    values = (inner for outer in records(file) for inner in _unwrapped(outer, file))
    return to_documents(values, file, {})


def to_documents(values: Iterable[Any], file: InputFile, names: TagNames) -> Iterator[Document]:
    """One document per record, except that consecutive sentences with one `doc_id` are joined."""
    waiting: list[Document] = []
    for document, is_sentence in _each_record(values, file, names):
        if waiting and not (is_sentence and waiting[0].id == document.id):
            yield _joined(waiting)
            waiting = []
        if is_sentence:
            waiting.append(document)
        else:
            yield document
    if waiting:
        yield _joined(waiting)


def _each_record(
    values: Iterable[Any], file: InputFile, names: TagNames
) -> Iterator[tuple[Document, bool]]:
    """Each record's document, and whether that is a sentence of a larger one."""
    annotated, other_keys = False, set[str]()
    for number, value in enumerate(values, 1):
        with file.record(f"record {number}"), expected_shape():
            if _is_row_of_texts(value, file):
                yield row_document(value, *choose_fields(value, file), number, file), False
                continue
            value, own_fields = _apart_from_own_fields(value)
            if (record := _accepted(value, file)) is None:
                continue
            id_key = next((key for key in ID_KEYS if record.get(key) is not None), "")
            id_ = record[id_key] if id_key else number
            document, has_mention_key = to_document(str(id_), record, file, names)
            unread = {key: item for key, item in document.fields.items() if key != id_key}
            fields = _carried(unread, own_fields, value, file)
            document = replace(document, fields=fields)
            if not (annotated := annotated or has_mention_key):
                other_keys |= record.keys() - {*ID_KEYS, text_key(record)}
            yield document, "doc_id" in record and "tokens" in record and bool(document.sentences)
    if other_keys and not annotated and file.options.needs == "mentions":
        file.line, keys = 0, quote(", ".join(sorted(other_keys)), 80)
        file.not_understood("no record", f"has mentions in a known dialect; their keys are {keys}")


def _is_row_of_texts(value: Any, file: InputFile) -> bool:
    """Whether a record is no more than a text and its fields, or the caller takes it for that."""
    if file.options.names_fields:
        return True
    if file.options.needs == "mentions" or not isinstance(value, dict):
        return False
    record = {key.lower(): item for key, item in value.items()}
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


def _apart_from_own_fields(value: Any) -> tuple[Any, Record]:
    """In a record that we wrote, every further key is a table's field, whatever it is called."""
    if not (isinstance(value, dict) and tuple(value)[:3] == OWN_KEYS[:3]):
        return value, {}
    fields = {key: item for key, item in value.items() if key not in OWN_KEYS}
    return {key: item for key, item in value.items() if key in OWN_KEYS}, fields


def _carried(unread: Record, own_fields: Record, value: Any, file: InputFile) -> Record:
    """Tagging carries a corpus's other keys along, as they are spelled. Others leave them out."""
    if file.options.needs == "text":
        spelled = {key.lower(): key for key in value} if isinstance(value, dict) else {}
        return {spelled.get(key, key): item for key, item in unread.items()} | own_fields
    if file.options.needs == "mentions":
        unread, own_fields = unread | own_fields, {}
    lost = (key for key, item in unread.items() if item and key not in UNANNOUNCED_KEYS)
    file.left_out.update(f"the key {quote(key)}" for key in lost)
    return own_fields


def _unwrapped(value: Any, file: InputFile) -> list[Any]:
    if isinstance(value, dict) and not text_key({k.lower(): v for k, v in value.items()}):
        if isinstance(value.get(find_field(value, file.options.text_field, TEXT_FIELDS)), str):
            return [value]
        for key in _WRAPPERS:
            if isinstance(value.get(key), list) and not isinstance(value.get("data"), dict):
                return value[key]
    return [value]


def _accepted(value: Any, file: InputFile) -> Record | None:
    """The record with its keys in lower case, or None if its annotators did not accept it."""
    if isinstance(value, list):  # spaCy's pairs
        text, annotations = value
        value = {"text": text} | (
            annotations if isinstance(annotations, dict) else {"spans": annotations}
        )
    record = {key.lower(): item for key, item in value.items()}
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
    return Document(parts[0].id, text, tuple(mentions), tuple(sentences), fields=parts[0].fields)


def _moved(offsets: tuple[Offsets, ...], by: int) -> tuple[Offsets, ...]:
    return tuple((start + by, end + by) for start, end in offsets)
