"""Write JSON: our own, SpERT's, W2NER's, doccano's and Label Studio's."""

import json
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from statistics import fmean
from typing import Any

from deepexhaustive.documents import Document, Mention, fields_apart_from
from deepexhaustive.formats.jsonl.dialects import IN_UTF16
from deepexhaustive.formats.mentions import text_of
from deepexhaustive.formats.tables import as_json
from deepexhaustive.formats.writing import (
    continuous_mentions,
    count_scores_and_tokens,
    to_utf8,
    token_sentences,
)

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
        yield _json_line(record | as_json(fields_apart_from(document, OWN_KEYS))) + "\n"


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
        for id_, sentences in token_sentences(documents, left_out)
        for sentence in sentences
    )


def w2ner(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    """One array, with a record for each sentence. A mention lists its tokens."""
    return _json_array(_w2ner_records(documents, left_out))


def _w2ner_records(
    documents: Iterable[Document], left_out: Counter[str]
) -> Iterator[dict[str, Any]]:
    for _, sentences in token_sentences(map(_in_pieces, documents), left_out):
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
        count_scores_and_tokens(document, left_out)
        text = to_utf8(document.text, left_out).decode()
        wide = [match.start() for match in _OF_TWO_UNITS.finditer(text)]
        labels = [
            [m.start + bisect_left(wide, m.start), m.end + bisect_left(wide, m.end), m.type]
            for m in continuous_mentions(document, left_out)
        ]
        record = {"id": document.id, "text": text, "label": labels}
        yield _json_line(record | dict([IN_UTF16]) | {"meta": as_json(document.fields)}) + "\n"


def label_studio(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    """Tasks with the mentions as predictions, by the names of its template for named entities.

    Its editor counts code points, as we do.
    """
    return _json_array(_task(document, left_out) for document in documents)


def _task(document: Document, left_out: Counter[str]) -> dict[str, Any]:
    """Label Studio numbers tasks itself, so the id goes with the data."""
    left_out["sentence and token offsets"] += len(document.sentences)
    mentions = continuous_mentions(document, left_out)
    regions = [_region(m, number, document.text) for number, m in enumerate(mentions, 1)]
    prediction: dict[str, Any] = {"model_version": "deepexhaustive", "result": regions}
    if scores := [m.score for m in mentions if m.score is not None]:
        prediction["score"] = round(fmean(scores), 4)
    data = {"text": document.text, "doc_id": document.id}
    return {"data": data | as_json(fields_apart_from(document, data)), "predictions": [prediction]}


def _region(mention: Mention, number: int, text: str) -> dict[str, Any]:
    start, end = mention.start, mention.end
    return {
        "id": f"m{number}",
        "from_name": "label",
        "to_name": "text",
        "type": "labels",
        "value": {"start": start, "end": end, "text": text[start:end], "labels": [mention.type]},
    } | ({} if mention.score is None else {"score": mention.score})
