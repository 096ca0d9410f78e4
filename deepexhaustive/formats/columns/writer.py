"""Write a token in each row, and a column of IOB2 tags for each layer of mentions."""

import json
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator

from deepexhaustive.documents import Document
from deepexhaustive.formats.tags import (
    BETWEEN_STACKED_TAGS,
    TokenSpan,
    o_is_a_type,
)
from deepexhaustive.formats.writing import replace_unfit, token_sentences

MAX_LAYERS = 50
_BREAK = "[\t-\r\x1c-\x1f\x85\u2028\u2029]"
# Besides breaks: edges that readers trim, and the start of what they take for a marker or a quote.
_UNFIT_IN_TOKEN = re.compile(
    rf"{_BREAK}|\A[\s\ufeff]| \Z|\A\Z"
    r'|\A"?-(?=DOCSTART-|X-\s)|\A"?#(?= ?(?:newdoc|\S*_id ?=))|\A"(?="""\Z)'
)
_UNFIT_IN_TYPE = re.compile(rf'{_BREAK}|{BETWEEN_STACKED_TAGS.pattern}|"\Z')


def render(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    """Rows wait on disk until the number of layers is known."""

    def fit(unfit: re.Pattern[str], text: str, what: str) -> str:
        return replace_unfit(unfit, "_", text, left_out, f"unfit characters in {what}")

    width, types = 1, set[str]()
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="surrogatepass") as waiting:
        for _, sentences in token_sentences(documents, left_out):
            left_out["document ids"] += 1
            print(json.dumps([["-DOCSTART-"], [[]]]), file=waiting)
            for sentence in sentences:
                words = [fit(_UNFIT_IN_TOKEN, word, "tokens") for word in sentence.words]
                spans = [(a, b, fit(_UNFIT_IN_TYPE, t, "types")) for a, b, t in sentence.spans]
                tags, too_deep = to_layers(len(words), spans)
                left_out[f"mentions nested over {MAX_LAYERS} deep"] += too_deep
                types.update(type_ for _, _, type_ in spans)
                width = max(width, *map(len, tags))
                print(json.dumps([words, tags], ensure_ascii=False), file=waiting)
        waiting.seek(0)
        renamed = {} if o_is_a_type(types) else {"B-O": "B-O_", "I-O": "I-O_"}
        left_out["the name O in types, which became O_"] += "O" in types and bool(renamed)
        for words, tags in map(json.loads, waiting):
            if "O" in types:
                tags = [[renamed.get(tag, tag) for tag in row] for row in tags]
            rows = ([w, *t, *"O" * (width - len(t))] for w, t in zip(words, tags, strict=True))
            yield "".join("\t".join(row) + "\n" for row in rows) + "\n"


def to_layers(length: int, spans: Iterable[TokenSpan]) -> tuple[list[list[str]], int]:
    """Each token's IOB2 tags, innermost first, and the number of spans that found no layer."""
    tags: list[list[str]] = [[] for _ in range(length)]
    layers: list[bytearray] = []
    left_out = 0
    for start, end, type_ in sorted(spans, key=lambda span: (span[1] - span[0], span)):
        free = (k for k, taken in enumerate(layers) if taken.find(1, start, end) < 0)
        layer = next(free, len(layers))
        if layer == MAX_LAYERS:
            left_out += 1
            continue
        if layer == len(layers):
            layers.append(bytearray(length))
        for position in range(start, end):
            layers[layer][position] = 1
            tags[position] += ["O"] * (layer + 1 - len(tags[position]))
            tags[position][layer] = f"{'B' if position == start else 'I'}-{type_}"
    return tags, left_out
