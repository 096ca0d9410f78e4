"""Put the mentions of two versions of a corpus on one scale: characters other than white space.

Document breaks, sentence breaks and the spacing of tokens then make no difference.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

from deepexhaustive.documents import Document, Offsets
from deepexhaustive.errors import Error

_RUN = re.compile(r"[^\s\u200b\ufeff]+")


class Scale:
    """Converts offsets in a document's text to places among its visible characters."""

    def __init__(self, text: str, origin: int = 0) -> None:
        self.runs = [match.span() for match in _RUN.finditer(text)]
        self.places = list(accumulate((end - start for start, end in self.runs), initial=origin))

    def place(self, offset: int) -> int:
        run = bisect_left(self.runs, (offset, 0))
        overshoot = max(self.runs[run - 1][1] - offset, 0) if run else 0
        return self.places[run] - overshoot

    def span(self, offsets: Offsets) -> Offsets:
        return self.place(offsets[0]), self.place(offsets[1])

    def offset(self, place: int) -> int:
        run = bisect_right(self.places, place) - 1
        return self.runs[run][0] + place - self.places[run]


def in_gold_order(gold: Sequence[Document], predicted: Sequence[Document]) -> Sequence[Document]:
    """The predicted documents, matched by id or by text. Raises `Error` if the texts differ."""
    wanted = characters(gold)
    if characters(predicted) == wanted:
        return predicted
    by_id = {document.id: document for document in predicted}
    if len(by_id) == len(predicted) and sorted(by_id) == sorted(d.id for d in gold):
        predicted = [by_id[document.id] for document in gold]
    else:
        predicted = _by_text(gold, predicted)
    if (found := characters(predicted)) == wanted:
        return predicted
    differences = (i for i, (a, b) in enumerate(zip(wanted, found, strict=False)) if a != b)
    place = next(differences, min(len(wanted), len(found)))
    raise Error(
        f"the texts differ: the gold {_describe(gold, place)}, "
        f"where the prediction {_describe(predicted, place)}"
    )


def _by_text(gold: Sequence[Document], predicted: Sequence[Document]) -> Sequence[Document]:
    """The predicted documents in the gold's order if each text has a partner, or else as given."""
    waiting = defaultdict(list)
    for document in reversed(predicted):
        waiting[characters([document])].append(document)
    matched = [same.pop() for document in gold if (same := waiting[characters([document])])]
    return matched if len(matched) == len(gold) == len(predicted) else predicted


def characters(documents: Sequence[Document]) -> str:
    return "".join("".join(_RUN.findall(document.text)) for document in documents)


def _describe(documents: Sequence[Document], place: int) -> str:
    origin = sentences = 0
    for document in documents:
        scale = Scale(document.text, origin)
        if place < scale.places[-1]:
            offset = scale.offset(place)
            word = scale.runs[bisect_right(scale.places, place) - 1][0]
            shown = document.text[max(word, offset - 20) : offset + 30].partition("\n")[0]
            sentences += sum(sentence.start <= offset for sentence in document.sentences)
            where = f"document {document.id[:60]!r}, character {offset}"
            sentence = f"sentence {sentences}, " if document.sentences else ""
            return f"has {shown!r} ({sentence}{where})"
        origin, sentences = scale.places[-1], sentences + len(document.sentences)
    return "has ended"
