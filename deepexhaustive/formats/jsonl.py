"""JSON in any dialect of the table. Ours, a document a line, holds everything in a Document."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

from deepexhaustive.documents import Document, Mention, Sentence
from deepexhaustive.formats import json_tokens
from deepexhaustive.formats.common.display import quote
from deepexhaustive.formats.common.mentions import checked, mention
from deepexhaustive.formats.common.sink import Sink, text_of
from deepexhaustive.formats.common.source import Malformed, Source
from deepexhaustive.formats.json_dialects import Dialect, dialect_of, flatten_label_studio
from deepexhaustive.formats.json_values import records

_IDS = ("doc_id", "doc_key", "id", "orig_id", "org_id")
# Valid in JSON as they are, but not in UTF-8, in a terminal, or to `str.splitlines`.
_ESCAPED = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def read(source: Source) -> Iterator[Document]:
    """A document a record, except that consecutive sentences with one `doc_id` are joined."""
    waiting: list[Document] = []
    for number, record in enumerate(records(source), 1):
        if record.get("answer") in ("reject", "ignore"):
            source.notes["records that were not accepted"] += 1
            continue
        try:
            document = _document(record, number, source)
        except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
            cause = f"lacks the key {error}" if isinstance(error, KeyError) else "is malformed"
            raise Malformed(f"record {number} {cause}") from error
        is_part = "doc_id" in record and "tokens" in record and bool(document.sentences)
        if waiting and not (is_part and waiting[0].id == document.id):
            yield json_tokens.join(waiting)
            waiting = []
        if is_part:
            waiting.append(document)
        else:
            yield document
    if waiting:
        yield json_tokens.join(waiting)


def _document(record: dict[str, Any], number: int, source: Source) -> Document:
    record = {key.lower(): value for key, value in record.items()}
    if isinstance(record.get("data"), dict):
        record = flatten_label_studio(record, source)
    dialect = dialect_of(record)
    id_ = next((str(record[key]) for key in _IDS if record.get(key) is not None), str(number))
    used = {*_IDS, "answer", dialect.text, dialect.mentions}
    if dialect.counts == "characters":
        text, items = record[dialect.text], record.get(dialect.mentions) or ()
        mentions = [m for item in items for m in _mentions(item, text, dialect, source)]
        sentences = record.get("sentences") or () if dialect.name == "ours" else ()
        document = Document(id_, text, tuple(mentions), _sentences(sentences, len(text)))
        used |= {"sentences"} if sentences else set()
    else:
        document = json_tokens.document(id_, record, dialect, source)
    source.notes.update(f"the key {quote(k)}" for k, v in record.items() if v and k not in used)
    return document


def _mentions(item: Any, text: str, dialect: Dialect, source: Source) -> Iterator[Mention]:
    start, end, types = (item[field] for field in dialect.fields)
    extra = item if isinstance(item, dict) else {}
    fragments = extra.get("fragments") or [(start, end)]
    score = None if extra.get("score") is None else float(extra["score"])
    if score is not None and not math.isfinite(score):
        raise Malformed(f"expected a score, not {score}")
    if extra.get("answer") == "reject" or types == []:
        source.notes["spans that were rejected or have no label"] += 1
        return
    for type_ in types if isinstance(types, list) else [types]:
        yield from mention(source, text, fragments, type_, extra.get("text") or None, score)


def _sentences(items: Iterable[dict[str, Any]], length: int) -> tuple[Sentence, ...]:
    sentences, offsets = [], []
    for item in items:
        tokens = tuple(checked(a, b, length, "characters") for a, b in item.get("tokens", ()))
        start, end = checked(item["start"], item["end"], length, "characters")
        sentences.append(Sentence(start, end, tokens))
        offsets += [start, *(offset for token in tokens for offset in token), end]
    if offsets != sorted(offsets):
        raise Malformed("sentences and their tokens must be in order, and must not overlap")
    return tuple(sentences)


def render(documents: Iterable[Document], sink: Sink) -> Iterator[str]:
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
        line = json.dumps(
            record | ({"sentences": sentences} if sentences else {}),
            ensure_ascii=False,
            default=lambda number: number.item(),  # NumPy's
        )
        yield _ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", line) + "\n"
