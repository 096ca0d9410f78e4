"""Write SpERT's JSON: one array, with a record for each sentence."""

from collections import Counter
from collections.abc import Iterable, Iterator

from deepexhaustive.documents import Document
from deepexhaustive.formats.common.tokens import token_sentences
from deepexhaustive.formats.jsonl.writing import json_array


def render(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    return json_array(
        {
            "tokens": sentence.words,
            "entities": [{"type": type_, "start": a, "end": b} for a, b, type_ in sentence.spans],
            "relations": [],
            "orig_id": id_,
        }
        for id_, sentences in token_sentences(documents, left_out)
        for sentence in sentences
    )
