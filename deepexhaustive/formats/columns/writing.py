"""Write token columns: IOB2 tags between tabs, with the innermost layer first."""

import json
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator

from deepexhaustive.documents import Document
from deepexhaustive.formats.common.losses import replaced
from deepexhaustive.formats.common.tags import MAX_LAYERS, to_layers
from deepexhaustive.formats.common.token_sentences import token_sentences

_BREAK = "[\t-\r\x1c-\x1f\x85\u2028\u2029]"
# Besides breaks: edges that readers trim, and the start of what they take for a marker or a quote.
_UNFIT_IN_TOKEN = re.compile(
    rf"{_BREAK}|\A[\s\ufeff]| \Z|\A\Z"
    r'|\A"?-(?=DOCSTART-|X-\s)|\A"?#(?= ?(?:newdoc|\S*_id ?=))|\A"(?="""\Z)'
)
# A bar before what looks like a tag would stack two layers.
_UNFIT_IN_TYPE = re.compile(rf'{_BREAK}|\|(?=[BIESLU]-|O\b)|"\Z')


def render(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    """Rows wait on disk until the number of layers is known."""
    width = 1
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="surrogatepass") as waiting:
        for _, sentences in token_sentences(documents, left_out):
            left_out["document ids"] += 1
            print(json.dumps([["-DOCSTART-"], [[]]]), file=waiting)
            for sentence in sentences:
                words = [
                    replaced(_UNFIT_IN_TOKEN, "_", word, left_out, "unfit characters in tokens")
                    for word in sentence.words
                ]
                spans = [
                    (a, b, replaced(_UNFIT_IN_TYPE, "_", t, left_out, "unfit characters in types"))
                    for a, b, t in sentence.spans
                ]
                tags, too_deep = to_layers(len(words), spans)
                left_out[f"mentions nested over {MAX_LAYERS} deep"] += too_deep
                width = max(width, *map(len, tags))
                print(json.dumps([words, tags], ensure_ascii=False), file=waiting)
        waiting.seek(0)
        for words, tags in map(json.loads, waiting):
            rows = ([w, *t, *"O" * (width - len(t))] for w, t in zip(words, tags, strict=True))
            yield "".join("\t".join(row) + "\n" for row in rows) + "\n"
