"""Read JSON records as documents."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from deepexhaustive.documents import Document, Mention, Offsets, Sentence
from deepexhaustive.formats.common.display import quote
from deepexhaustive.formats.common.input_file import InputFile, Malformed
from deepexhaustive.formats.common.json_records import expected_shape, records
from deepexhaustive.formats.common.text_rows import (
    TEXT_FIELDS,
    choose_fields,
    find_field,
    row_document,
)
from deepexhaustive.formats.jsonl import label_studio
from deepexhaustive.formats.jsonl.dialects import Record, text_key
from deepexhaustive.formats.jsonl.fields import (
    NOT_ACCEPTED,
    apart_from_own_fields,
    fields_to_keep,
    is_row_of_texts,
    refuse_mentions,
    with_missing_fields,
)
from deepexhaustive.formats.jsonl.record import (
    ID_KEYS,
    TagNames,
    id_key,
    to_document,
)

# The keys under which a file that is one object may hold its records.
_WRAPPERS = ("annotations", "data", "documents", "examples", "records")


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
    annotated, other_keys, columns = False, set[str](), set[str]()
    for number, value in enumerate(values, 1):
        with file.record(f"record {number}"), expected_shape():
            value = with_missing_fields(value, columns, file)
            if is_row_of_texts(value, file):
                columns = set(value)
                text_field, id_field = choose_fields(value, file)
                refuse_mentions(value, text_field, file)
                yield row_document(value, text_field, id_field, number, file), False
                continue
            value, own_fields = apart_from_own_fields(value)
            if (record := _accepted(value, file)) is None:
                continue
            id_ = record[key] if (key := id_key(record)) else number
            document, has_mention_key = to_document(str(id_), record, file, names)
            fields = fields_to_keep(document, value, own_fields, file)
            document = replace(document, fields=fields)
            if not (annotated := annotated or has_mention_key):
                other_keys |= record.keys() - {*ID_KEYS, text_key(record)}
            yield document, "doc_id" in record and "tokens" in record and bool(document.sentences)
    if other_keys and not annotated and file.options.needs == "mentions":
        file.line, keys = 0, quote(", ".join(sorted(other_keys)), 80)
        file.not_understood("no record", f"has mentions in a known dialect; their keys are {keys}")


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
        if all(isinstance(item, str) for item in value):
            raise Malformed('expected records such as {"text": "…"}, not a list of strings')
        text, annotations = value
        value = {"text": text} | (
            annotations if isinstance(annotations, dict) else {"spans": annotations}
        )
    record = {key.lower(): item for key, item in value.items()}
    if record.get("answer") in NOT_ACCEPTED:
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
