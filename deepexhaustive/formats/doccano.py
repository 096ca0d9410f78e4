"""Write doccano's JSON lines for sequence labelling. Its editor counts UTF-16 units."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator

from deepexhaustive.documents import Document
from deepexhaustive.formats.common.fields import as_json
from deepexhaustive.formats.common.losses import (
    continuous_mentions,
    count_scores_and_tokens,
    to_utf8,
)
from deepexhaustive.formats.jsonl.dialects import IN_UTF16
from deepexhaustive.formats.jsonl.writing import json_line

_OF_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")


def render(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    """doccano keeps other keys and exports them again, so each record can say what it counts.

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
        yield json_line(record | dict([IN_UTF16]) | {"meta": as_json(dict(document.fields))}) + "\n"
