"""Write SpERT's JSON: one array, with a record for each sentence."""

import json
from collections.abc import Iterable, Iterator

from deepexhaustive.documents import Document
from deepexhaustive.formats.common.sink import Sink
from deepexhaustive.formats.common.token_sentences import token_sentences


def render(documents: Iterable[Document], sink: Sink) -> Iterator[str]:
    yield "["
    for number, (id_, sentence) in enumerate(token_sentences(documents, sink)):
        entities = [{"type": type_, "start": a, "end": b} for a, b, type_ in sentence.spans]
        record = {"tokens": sentence.words, "entities": entities, "relations": [], "orig_id": id_}
        yield ("," if number else "") + "\n" + json.dumps(record)
    yield "\n]\n"
