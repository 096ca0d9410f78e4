"""Write our JSON lines, one document per line."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from deepexhaustive.documents import Document, fields_apart_from
from deepexhaustive.formats.common.fields import as_json
from deepexhaustive.formats.common.mentions import text_of

OWN_KEYS = ("id", "text", "mentions", "sentences")
# Valid in JSON as they are, but not in UTF-8, in a terminal, or to `str.splitlines`. Two halves
# that would be read back as one character are not escaped: they would shift the offsets.
_ESCAPED = re.compile("[\x7f-\x9f\u2028\u2029\udc00-\udfff]|[\ud800-\udbff](?![\udc00-\udfff])")


def render(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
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
        yield json_line(record | as_json(fields_apart_from(document, OWN_KEYS))) + "\n"


def json_line(record: Any) -> str:
    """A record on one line, with its letters readable and NumPy's numbers as plain ones."""
    line = json.dumps(record, ensure_ascii=False, default=lambda number: number.item())
    return _ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def json_array(records: Iterable[Any]) -> Iterator[str]:
    """An array with one record per line."""
    yield "["
    for number, record in enumerate(records):
        yield ("," if number else "") + "\n" + json_line(record)
    yield "\n]\n"
