"""Parse GENIA's XML into sentences and terms, for Lu and Roth's and Shen et al.'s versions."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import parse

from deepexhaustive.corpora.genia import FIRST_TYPE
from deepexhaustive.text.examples import Example
from deepexhaustive.text.tokens import split_tokens


@dataclass(frozen=True)
class Term:
    """A `cons` element, by its characters in the sentence.

    `type` is that of the first class in its `sem`, or None if that is not one of the five.
    """

    start: int
    end: int
    type: str | None
    is_coordination: bool


@dataclass(frozen=True)
class MarkedSentence:
    """`terms` lists an inner element before the one around it."""

    article: int
    text: str
    terms: list[Term]

    def example(self, mentions: Iterable[Term], tokeniser: str, cut_at: Iterable[Term]) -> Example:
        """The sentence in tokens, none of which crosses an end of a term of `cut_at`."""
        cuts = sorted({0, len(self.text), *(x for term in cut_at for x in (term.start, term.end))})
        tokens = [t for piece in pairwise(cuts) for t in split_tokens(self.text, tokeniser, *piece)]
        starts, ends = zip(*tokens, strict=True)
        spans = {
            (bisect_right(ends, term.start), bisect_left(starts, term.end), term.type)
            for term in mentions
            if term.type
        }
        words = tuple(self.text[start:end] for start, end in tokens)
        return Example(words, tuple(sorted(spans)), self.article)


def read_sentences(xml: Path) -> Iterator[MarkedSentence]:
    """All sentences, in file order."""
    for number, article in enumerate(parse(xml).iter("article")):
        for sentence in article.iter("sentence"):
            yield MarkedSentence(number, "".join(sentence.itertext()), list(_terms(sentence, 0)))


def _terms(parent: Element, start: int) -> Iterator[Term]:
    start += len(parent.text or "")
    for element in parent:
        yield from _terms(element, start)
        end, meaning = start + sum(map(len, element.itertext())), element.get("sem", "")
        named = FIRST_TYPE.search(meaning)
        yield Term(start, end, named[1] if named else None, meaning.startswith("("))
        start = end + len(element.tail or "")
