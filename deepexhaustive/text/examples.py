"""Sentences as the model sees them: words, and mentions as spans of tokens."""

import logging
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from deepexhaustive.documents import Document
from deepexhaustive.text.languages import DEFAULT_LANGUAGE
from deepexhaustive.text.tokens import DEFAULT_TOKENISER, tokenise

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
    skipped_mentions: Counter[str] | None = None,
    *,
    language: str = DEFAULT_LANGUAGE,
) -> list[Example]:
    """One example per sentence. `skipped_mentions` counts those that do not fit, by cause."""
    skipped_mentions = Counter() if skipped_mentions is None else skipped_mentions
    return [
        example
        for number, document in enumerate(documents)
        for example in _align(
            tokenise(document, tokeniser, language=language), number, skipped_mentions
        )
    ]


def count_too_long(
    examples: Sequence[Example], max_region: int, skipped_mentions: Counter[str]
) -> None:
    """Count the mentions that are longer than `max_region` tokens in `skipped_mentions`."""
    cause = f"longer than the region size of {max_region} tokens"
    skipped_mentions[cause] += sum(
        end - start > max_region for e in examples for start, end, _ in e.spans
    )


def warn_about(skipped_mentions: Counter[str], outcome: str | None = None) -> None:
    """Say in one warning what became of the mentions that did not fit: by default, in training."""
    parts = [
        f"{n} {why} ({outcome or _IN_TRAINING.get(why, 'left out')})"
        for why, n in (+skipped_mentions).items()
    ]
    if parts:
        log.warning("mentions: %s", "; ".join(parts))


def _align(document: Document, number: int, skipped_mentions: Counter[str]) -> Iterator[Example]:
    sentences = document.sentences
    starts = [start for sentence in sentences for start, _ in sentence.tokens]
    ends = [end for sentence in sentences for _, end in sentence.tokens]
    places = [(i, k) for i, sentence in enumerate(sentences) for k in range(len(sentence.tokens))]
    spans: list[set[tuple[int, int, str]]] = [set() for _ in sentences]
    for mention in document.mentions:
        first, last = bisect_right(ends, mention.start), bisect_left(starts, mention.end) - 1
        if mention.fragments:
            skipped_mentions[DISCONTINUOUS] += 1
        elif first > last:
            skipped_mentions[NO_TOKENS] += 1
        elif places[first][0] != places[last][0]:
            skipped_mentions[ACROSS_SENTENCES] += 1
        else:
            skipped_mentions[OFF_BOUNDARY] += (
                starts[first] < mention.start or mention.end < ends[last]
            )
            spans[places[first][0]].add((places[first][1], places[last][1] + 1, mention.type))
    for sentence, found in zip(sentences, spans, strict=True):
        skipped_mentions[SECOND_TYPE] += len(found) - len({span[:2] for span in found})
        yield Example(tuple(document.words(sentence)), tuple(sorted(found)), number)
