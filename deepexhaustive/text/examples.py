"""Sentences as the model sees them: words, and mentions as spans of tokens."""

import logging
import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from deepexhaustive.documents import Document, Sentence
from deepexhaustive.text.languages import DEFAULT_LANGUAGE
from deepexhaustive.text.tokens import DEFAULT_TOKENISER, retokenise, tokenise, words_of

log = logging.getLogger(__name__)

DISCONTINUOUS = "discontinuous"
OFF_BOUNDARY = "off a token boundary"
ACROSS_SENTENCES = "across a sentence break"
NO_TOKENS = "covering no token"
_IN_TRAINING = {OFF_BOUNDARY: "widened to whole tokens"}


@dataclass(frozen=True, slots=True)
class Example:
    """A sentence, its sorted (start, end, type) spans of tokens, and its document's number.

    `unannotated` are the types of which it may contain mentions besides those in `spans`.
    """

    words: tuple[str, ...]
    spans: tuple[tuple[int, int, str], ...] = ()
    document: int = 0
    unannotated: frozenset[str] = frozenset()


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
            tokenise(document, tokeniser, language=language), tokeniser, number, skipped_mentions
        )
    ]


def split_between_mentions(
    document: Document, tokeniser: str, language: str, longest: float = math.inf
) -> Document:
    """As `tokenise`, but put no sentence break inside a mention of up to `longest` tokens."""
    split = tokenise(document, tokeniser, language=language)
    if document.sentences:
        return split
    starts = [start for sentence in split.sentences for start, _ in sentence.tokens]
    spans = ((m.start, m.end) for m in document.mentions if not m.fragments)
    pending = sorted(
        (s for s in spans if bisect_left(starts, s[1]) - bisect_left(starts, s[0]) <= longest),
        reverse=True,
    )
    groups: list[list[Sentence]] = []
    open_until = 0
    for sentence in split.sentences:
        if not groups or open_until <= sentence.start:
            groups.append([])
        groups[-1].append(sentence)
        while pending and pending[-1][0] < sentence.end:
            open_until = max(open_until, pending.pop()[1])
    joined = (
        Sentence(group[0].start, group[-1].end, tuple(t for s in group for t in s.tokens))
        for group in groups
    )
    return replace(document, sentences=tuple(joined))


def count_too_long(
    examples: Sequence[Example], max_region: int, skipped_mentions: Counter[str]
) -> None:
    """Count the mentions that are longer than `max_region` tokens in `skipped_mentions`."""
    cause = f"longer than the region size of {max_region} tokens"
    skipped_mentions[cause] += sum(
        end - start > max_region for e in examples for start, end, _ in e.spans
    )


def warn_about(skipped_mentions: Counter[str], outcome: str | None = None) -> None:
    if warning := describe_skipped(skipped_mentions, outcome):
        log.warning("%s", warning)


def describe_skipped(skipped_mentions: Counter[str], outcome: str | None = None) -> str:
    """A message that counts the mentions which did not fit the tokens, by cause, or nothing."""
    parts = [
        f"{n} {why} ({outcome or _IN_TRAINING.get(why, 'left out')})"
        for why, n in (+skipped_mentions).items()
    ]
    return f"mentions: {'; '.join(parts)}" if parts else ""


def _align(
    document: Document, tokeniser: str, number: int, skipped_mentions: Counter[str]
) -> Iterator[Example]:
    sentences = [
        [part for token in sentence.tokens for part in retokenise(document.text, token, tokeniser)]
        for sentence in document.sentences
    ]
    starts = [start for tokens in sentences for start, _ in tokens]
    ends = [end for tokens in sentences for _, end in tokens]
    places = [(i, k) for i, tokens in enumerate(sentences) for k in range(len(tokens))]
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
    for tokens, found in zip(sentences, spans, strict=True):
        words = words_of(document.text, tokens, tokeniser)
        yield Example(tuple(words), tuple(sorted(found)), number)
