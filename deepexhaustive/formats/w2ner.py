"""Write W2NER's JSON: one array, with a record for each sentence."""

import json
from collections.abc import Iterable, Iterator

from deepexhaustive.documents import Document
from deepexhaustive.formats.common.sink import Sink
from deepexhaustive.formats.common.token_sentences import token_sentences


def render(documents: Iterable[Document], sink: Sink) -> Iterator[str]:
    yield "["
    for number, (_, sentence) in enumerate(token_sentences(documents, sink)):
        ner = [{"index": [*range(a, b)], "type": type_} for a, b, type_ in sentence.spans]
        record = {"sentence": sentence.words, "ner": ner}
        yield ("," if number else "") + "\n" + json.dumps(record)
    yield "\n]\n"
