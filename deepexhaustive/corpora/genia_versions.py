"""The two versions of GENIA that later papers use, rebuilt from GENIA's XML."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import parse

from deepexhaustive.corpora import genia
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.corpora.public import PublicCorpus
from deepexhaustive.text.examples import Example
from deepexhaustive.text.tokens import split_tokens

SHEN_DEV_SENTENCES = range(0, 6_673, 4)
SHEN_FIRST_TEST_SENTENCE = 16_692


def lu_roth(xml: Path) -> Corpus:
    """GENIA with the mentions of Lu and Roth (2015), in the same sentences and splits as `genia`.

    A coordination is one mention as a whole, and a span with two types counts twice.
    """
    examples = []
    for sentence in _sentences(xml):
        mentions = [term for term in sentence.terms if term.type]
        # Splitting keeps 18 training mentions that end inside a word. Dev and test have none.
        examples.append(sentence.example(mentions, "alphanumeric", split_at=mentions))
    return Corpus("GENIA-Lu-Roth", "alphanumeric", *genia.split_in_file_order(examples))


def shen(xml: Path) -> Corpus:
    """GENIA as Shen et al. (2021) prepared it, and as Li et al. (2022) use it.

    Tokens end at white space and at every XML tag, so they hint at where mentions may end.
    Coordinations are not mentions, and a span with two types has the inner element's.

    The dev sentences lie in the training split of `genia`, so they are part of the unlabelled text
    from which the bundled vectors were made. The test sentences are not.
    """
    examples = []
    for sentence in _sentences(xml):
        typed = [term for term in sentence.terms if term.type and not term.is_coordination]
        innermost = {(term.start, term.end): term for term in reversed(typed)}
        examples.append(sentence.example(innermost.values(), "whitespace", split_at=sentence.terms))
    before_test = range(SHEN_FIRST_TEST_SENTENCE)
    return Corpus(
        "GENIA-Shen",
        "whitespace",
        train=[examples[k] for k in before_test if k not in SHEN_DEV_SENTENCES],
        dev=[examples[k] for k in SHEN_DEV_SENTENCES],
        test=examples[SHEN_FIRST_TEST_SENTENCE:],
    )


LU_ROTH = PublicCorpus({"genia": genia.ARCHIVE}, lu_roth, flat=False)
SHEN = PublicCorpus({"genia": genia.ARCHIVE}, shen, flat=False)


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
class AnnotatedSentence:
    """`terms` lists an inner element before the one around it."""

    article: int
    text: str
    terms: list[Term]

    def example(
        self, mentions: Iterable[Term], tokeniser: str, split_at: Iterable[Term]
    ) -> Example:
        """The tokenised sentence. Tokens are also split at both ends of each term in `split_at`."""
        cuts = sorted(
            {0, len(self.text), *(x for term in split_at for x in (term.start, term.end))}
        )
        tokens = [t for piece in pairwise(cuts) for t in split_tokens(self.text, tokeniser, *piece)]
        starts, ends = zip(*tokens, strict=True)
        spans = {
            (bisect_right(ends, term.start), bisect_left(starts, term.end), term.type)
            for term in mentions
            if term.type
        }
        words = tuple(self.text[start:end] for start, end in tokens)
        return Example(words, tuple(sorted(spans)), self.article)


def _sentences(xml: Path) -> Iterator[AnnotatedSentence]:
    """All sentences, in file order."""
    for number, article in enumerate(parse(xml).iter("article")):
        for sentence in article.iter("sentence"):
            yield AnnotatedSentence(number, "".join(sentence.itertext()), list(_terms(sentence, 0)))


def _terms(parent: Element, start: int) -> Iterator[Term]:
    start += len(parent.text or "")
    for element in parent:
        yield from _terms(element, start)
        end, meaning = start + sum(map(len, element.itertext())), element.get("sem", "")
        named = genia.FIRST_TYPE.search(meaning)
        yield Term(start, end, named[1] if named else None, meaning.startswith("("))
        start = end + len(element.tail or "")
