"""Sentences as the model sees them: words, and mentions as spans of tokens."""

import logging
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from deepexhaustive.documents import Document
from deepexhaustive.text import DEFAULT_TOKENISER, tokenise

log = logging.getLogger(__name__)

DISCONTINUOUS = "discontinuous"
OFF_BOUNDARY = "off a token boundary"
ACROSS_SENTENCES = "across a sentence break"
NO_TOKENS = "covering no token"
SECOND_TYPE = "with a second type on one span"
_IN_TRAINING = {
    OFF_BOUNDARY: "widened to whole tokens",
    SECOND_TYPE: "only the first in alphabetical order is learned",
}


@dataclass(frozen=True, slots=True)
class Example:
    """A sentence, its sorted (start, end, type) spans of tokens, and its document's number."""

    words: tuple[str, ...]
    spans: tuple[tuple[int, int, str], ...] = ()
    document: int = 0


def to_examples(
    documents: Iterable[Document],
    tokeniser: str = DEFAULT_TOKENISER,
    troubles: Counter[str] | None = None,
) -> list[Example]:
    """One example a sentence. Mentions that do not fit are counted in `troubles`, by cause."""
    troubles = Counter() if troubles is None else troubles
    return [
        example
        for number, document in enumerate(documents)
        for example in _align(tokenise(document, tokeniser), number, troubles)
    ]


def count_too_long(examples: Sequence[Example], max_region: int, troubles: Counter[str]) -> None:
    """Add the mentions that no region of at most `max_region` tokens can hold to `troubles`."""
    cause = f"longer than the region size of {max_region} tokens"
    troubles[cause] += sum(end - start > max_region for e in examples for start, end, _ in e.spans)


def warn_about(troubles: Counter[str], fate: str | None = None) -> None:
    """Say in one warning what became of the mentions that did not fit: by default, in training."""
    parts = [
        f"{n} {why} ({fate or _IN_TRAINING.get(why, 'left out')})" for why, n in (+troubles).items()
    ]
    if parts:
        log.warning("mentions: %s", "; ".join(parts))


def _align(document: Document, number: int, troubles: Counter[str]) -> Iterator[Example]:
    sentences = document.sentences
    starts = [start for sentence in sentences for start, _ in sentence.tokens]
    ends = [end for sentence in sentences for _, end in sentence.tokens]
    places = [(i, k) for i, sentence in enumerate(sentences) for k in range(len(sentence.tokens))]
    spans: list[set[tuple[int, int, str]]] = [set() for _ in sentences]
    for mention in document.mentions:
        first, last = bisect_right(ends, mention.start), bisect_left(starts, mention.end) - 1
        if mention.fragments:
            troubles[DISCONTINUOUS] += 1
        elif first > last:
            troubles[NO_TOKENS] += 1
        elif places[first][0] != places[last][0]:
            troubles[ACROSS_SENTENCES] += 1
        else:
            troubles[OFF_BOUNDARY] += starts[first] < mention.start or mention.end < ends[last]
            spans[places[first][0]].add((places[first][1], places[last][1] + 1, mention.type))
    for sentence, found in zip(sentences, spans, strict=True):
        troubles[SECOND_TYPE] += len(found) - len({span[:2] for span in found})
        yield Example(tuple(document.words(sentence)), tuple(sorted(found)), number)
