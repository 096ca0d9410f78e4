"""Read and write JSON lines and arrays in many dialects. Ours keeps all of a `Document`."""

import json
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from deepexhaustive.documents import Document, Mention, Offsets, Sentence, fields_apart_from
from deepexhaustive.formats import tables, writing
from deepexhaustive.formats.input_file import InputFile, Malformed
from deepexhaustive.formats.jsonl.dialects import IN_UTF16, JsonRecord, matches, text_key
from deepexhaustive.formats.jsonl.record import (
    ID_KEYS,
    OTHER_SPANS,
    UNANNOUNCED_KEYS,
    flatten,
    is_task,
    may_hold_annotation,
    to_document,
)
from deepexhaustive.formats.mentions import text_of
from deepexhaustive.formats.records import expected_shape, records
from deepexhaustive.runtime.display import quote

# The keys under which a file that is one object may contain its records.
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
            if not file.options.names_fields:
                value = _with_usual_text_key(value)
            if _is_row_of_texts(value, file):
                columns = set(value)
                text_fields, id_field = tables.choose_fields(value, file)
                report_mentions(value, text_fields[-1], file)
                document = tables.row_document(value, text_fields, id_field, number, file)
                is_sentence = False
            elif result := read_record(value, number, file):
                record, document, has_mention_key = result
                annotated = annotated or has_mention_key
                is_sentence = "doc_id" in record and "tokens" in record and bool(document.sentences)
                if not annotated:
                    other_keys |= record.keys() - {*ID_KEYS, text_key(record)}
            else:
                continue
            if not annotated:
                other_keys |= document.fields.keys()
            yield document, is_sentence
    if other_keys and not annotated:
        keys = quote(", ".join(sorted(other_keys)), 80)
        problem = f"no record has mentions in a known dialect; their keys are {keys}"
        file.findings.why_no_mentions = problem


def read_record(
    value: Any, number: int, file: InputFile
) -> tuple[JsonRecord, Document, bool] | None:
    """The record, its document, and whether it has a key for mentions. None if it was rejected."""
    value, own_fields = _apart_from_own_fields(value)
    record, was_annotated = _as_record(value), True
    if record.get("answer") in _NOT_ACCEPTED:
        file.left_out["records that were not accepted"] += 1
        return None
    if is_task(record):
        record, was_annotated = flatten(record, file)
    document, has_mention_key = to_document(record, number, file)
    if not was_annotated:
        file.findings.unannotated.add(document.id)
    fields = _fields_to_keep(document, value, file) | own_fields
    return record, replace(document, fields=fields), has_mention_key


def _unwrapped(value: Any, file: InputFile) -> list[Any]:
    if isinstance(value, dict) and not text_key(_lowered(value)):
        if isinstance(
            value.get(tables.find_field(value, file.options.text_fields[-1], tables.TEXT_FIELDS)),
            str,
        ):
            return [value]
        for key in _WRAPPERS:
            if isinstance(value.get(key), list) and not isinstance(value.get("data"), dict):
                return [item for item in value[key] if item is not None]
    return [value]


def _as_record(value: Any) -> JsonRecord:
    """The record as an object whose keys are in lower case."""
    if isinstance(value, list):  # spaCy's pairs
        if all(isinstance(item, str) for item in value):
            raise Malformed('expected records such as {"text": "…"}, not a list of strings')
        text, annotations = value
        value = {"text": text} | (
            annotations if isinstance(annotations, dict) else {"spans": annotations}
        )
    return _lowered(value)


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
    if not isinstance(value, dict):
        return False
    record = _lowered(value)
    if is_task(record) or record.get("answer") in _NOT_ACCEPTED:
        return False
    if key := text_key(record):
        return (
            key in tables.TEXT_FIELDS
            and isinstance(record[key], str)
            and all(record[match.mentions_key] is None for match in matches(record))
            and not may_hold_annotation(record)
        )
    return tables.find_field(value, None, tables.TEXT_FIELDS) is not None


def _with_missing_fields(value: Any, columns: set[str], file: InputFile) -> Any:
    """JSON may leave out a table's empty cells. `columns` are those of an earlier row."""
    if not isinstance(value, dict) or columns.isdisjoint(value):
        return value
    missing: JsonRecord = {}
    texts = [(given, tables.TEXT_FIELDS) for given in file.options.text_fields]
    for given, obvious in (*texts, (file.options.id_field, ())):
        if tables.find_field(value, given, obvious) is None and (
            key := tables.find_field(columns, given, obvious)
        ):
            missing[key] = None
    has_other_text = missing and not file.options.names_fields and text_key(_lowered(value))
    return value if has_other_text else value | missing


def _with_usual_text_key(value: Any) -> Any:
    """Beside mentions, a field such as `abstract` is the text that they index, even if null."""
    if isinstance(value, dict) and not text_key(_lowered(value)):
        field = tables.find_field(value, None, tables.TEXT_FIELDS)
        if field and _mentions_key(value, field):
            return {k: v for k, v in value.items() if k != field} | {"text": value[field] or ""}
    return value


def _mentions_key(row: JsonRecord, text_field: str) -> str | None:
    """The key of the mentions that a row has, whatever its text is called."""
    record = _lowered(row) | {"text": row[text_field] or ""}
    return next((m.mentions_key for m in matches(record) if record[m.mentions_key]), None)


def report_mentions(row: JsonRecord, text_field: str, file: InputFile) -> None:
    """Report the mentions of a record that --text-field or --id-field turns into a bare text."""
    if file.options.names_fields and (key := _mentions_key(row, text_field)):
        why = "are not read with --text-field or --id-field"
        file.not_understood(f"the mentions under {quote(key)}", why)


def _lowered(value: JsonRecord) -> JsonRecord:
    return {key.lower(): item for key, item in value.items()}


def _apart_from_own_fields(value: Any) -> tuple[Any, JsonRecord]:
    """Split a record that we wrote into our own keys and the fields of its table's row."""
    if not (isinstance(value, dict) and tuple(value)[:3] == OWN_KEYS[:3]):
        return value, {}
    fields = {key: item for key, item in value.items() if key not in OWN_KEYS}
    return {key: item for key, item in value.items() if key in OWN_KEYS}, fields


def _fields_to_keep(document: Document, value: Any, file: InputFile) -> JsonRecord:
    """The unread keys become fields, except those that may describe tokens or other spans."""
    unread, kept = document.fields, {}
    if isinstance(value, dict) and not document.sentences:
        names = [name for name in value if name.lower() in unread.keys() - OTHER_SPANS]
        kept = {name: value[name] for name in names}
    silent = UNANNOUNCED_KEYS | set(map(str.lower, kept))
    file.left_out.update(f"the key {quote(k)}" for k in unread if unread[k] and k not in silent)
    return kept


OWN_KEYS = ("id", "text", "mentions", "sentences")
# Valid in JSON as they are, but not in UTF-8, in a terminal, or to `str.splitlines`. Two halves
# that would be read back as one character are not escaped: they would shift the offsets.
_ESCAPED = re.compile("[\x7f-\x9f\u2028\u2029\udc00-\udfff]|[\ud800-\udbff](?![\udc00-\udfff])")
_OF_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")


def render(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    """Our own JSON lines, one document per line."""
    for document in documents:
        mentions = [
            {"start": m.start, "end": m.end, "type": m.type, "text": text_of(m, document.text)}
            | {"score": m.score}
            | ({"fragments": m.fragments} if m.fragments else {})
            for m in document.mentions
        ]
        sentences = [
            {"start": s.start, "end": s.end, "tokens": s.tokens} for s in document.sentences
        ]
        record = {"id": document.id, "text": document.text, "mentions": mentions}
        record |= {"sentences": sentences} if sentences else {}
        yield _json_line(record | tables.as_json(fields_apart_from(document, OWN_KEYS))) + "\n"


def _json_line(record: Any) -> str:
    """A record on one line, with its letters readable."""
    line = json.dumps(record, ensure_ascii=False)
    return _ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def _json_array(records: Iterable[Any]) -> Iterator[str]:
    """An array with one record per line."""
    yield "["
    for number, record in enumerate(records):
        yield ("," if number else "") + "\n" + _json_line(record)
    yield "\n]\n"


def spert(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    """One array, with a record for each sentence."""
    return _json_array(
        {
            "tokens": sentence.words,
            "entities": [{"type": type_, "start": a, "end": b} for a, b, type_ in sentence.spans],
            "relations": [],
            "orig_id": id_,
        }
        for id_, sentences in writing.token_sentences(documents, left_out)
        for sentence in sentences
    )


def w2ner(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    """One array, with a record for each sentence. A mention lists its tokens."""
    return _json_array(_w2ner_records(documents, left_out))


def _w2ner_records(
    documents: Iterable[Document], left_out: Counter[str]
) -> Iterator[dict[str, Any]]:
    for _, sentences in writing.token_sentences(map(_in_pieces, documents), left_out):
        left_out["document ids"] += 1
        pieces: dict[str, list[tuple[int, range]]] = defaultdict(list)
        found: list[list[tuple[list[int], str]]] = [[] for _ in sentences]
        for number, sentence in enumerate(sentences):
            for start, end, key in sentence.spans:
                if key.startswith(" "):
                    found[number].append(([*range(start, end)], key[1:]))
                else:
                    pieces[key].append((number, range(start, end)))
        for key, held in pieces.items():
            if held[0][0] == held[-1][0]:
                tokens = sorted({token for _, run in held for token in run})
                found[held[0][0]].append((tokens, key.partition(" ")[2]))
            else:
                left_out["discontinuous mentions across a sentence break"] += 1
        for sentence, mentions in zip(sentences, found, strict=True):
            ner = [{"index": tokens, "type": type_} for tokens, type_ in sorted(mentions)]
            yield {"sentence": sentence.words, "ner": ner}


def _in_pieces(document: Document) -> Document:
    """Make each fragment a mention, so that it is aligned with tokens like any other.

    Each type gains a space in front and, before that, its mention's number if it has fragments.
    """
    mentions: list[Mention] = []
    for number, whole in enumerate(document.mentions):
        pieces = [Mention(a, b, f"{number} {whole.type}") for a, b in whole.fragments]
        mentions += pieces or [replace(whole, type=f" {whole.type}")]
    return replace(document, mentions=tuple(mentions))


def doccano(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    """Its editor counts UTF-16 units. It exports other keys again, so each record can say so.

    Fields go under one key, since its import turns a gap in a key of their own into NaN.
    """
    for document in documents:
        if not document.text:
            left_out["documents without text"] += 1
            continue
        writing.count_scores_and_tokens(document, left_out)
        text = writing.to_utf8(document.text, left_out).decode()
        wide = [match.start() for match in _OF_TWO_UNITS.finditer(text)]
        labels = [
            [m.start + bisect_left(wide, m.start), m.end + bisect_left(wide, m.end), m.type]
            for m in writing.continuous_mentions(document, left_out)
        ]
        record = {"id": document.id, "text": text, "label": labels}
        yield (
            _json_line(record | dict([IN_UTF16]) | {"meta": tables.as_json(document.fields)}) + "\n"
        )


def label_studio(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    """Tasks with the mentions as predictions, by the names of its template for named entities.

    Its editor counts code points, as we do.
    """
    return _json_array(_task(document, left_out) for document in documents)


def _task(document: Document, left_out: Counter[str]) -> dict[str, Any]:
    """Label Studio numbers tasks itself, so the id goes with the data."""
    left_out["sentence and token offsets"] += len(document.sentences)
    mentions = writing.continuous_mentions(document, left_out)
    regions = [_region(m, number, document.text) for number, m in enumerate(mentions, 1)]
    prediction: dict[str, Any] = {"model_version": "deepexhaustive", "result": regions}
    if scores := [m.score for m in mentions if m.score is not None]:
        prediction["score"] = round(fmean(scores), 4)
    data = {"text": document.text, "doc_id": document.id}
    return {
        "data": data | tables.as_json(fields_apart_from(document, data)),
        "predictions": [prediction],
    }


def _region(mention: Mention, number: int, text: str) -> dict[str, Any]:
    start, end = mention.start, mention.end
    return {
        "id": f"m{number}",
        "from_name": "label",
        "to_name": "text",
        "type": "labels",
        "value": {"start": start, "end": end, "text": text[start:end], "labels": [mention.type]},
    } | ({} if mention.score is None else {"score": mention.score})
