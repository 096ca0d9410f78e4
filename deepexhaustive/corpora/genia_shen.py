"""GENIA as Shen et al. (2021) prepared it, and as Li et al. (2022) use it.

Tokens end at white space and at every tag of the markup, so they hint at where mentions may end.
Coordinations are no mentions, and a span with two types has the inner element's.

The dev sentences lie in the training split of `genia`, so they are part of the unlabelled text
from which the bundled vectors were made. The test sentences are not.
"""

from pathlib import Path

from deepexhaustive.corpora import genia
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.corpora.genia_markup import MarkedSentence, read_sentences
from deepexhaustive.corpora.public import PublicCorpus
from deepexhaustive.text.examples import Example

DEV_SENTENCES = range(0, 6_673, 4)
FIRST_TEST_SENTENCE = 16_692


def split(xml: Path) -> Corpus:
    examples = [_example(sentence) for sentence in read_sentences(xml)]
    return Corpus(
        "GENIA-Shen",
        "whitespace",
        train=[examples[k] for k in range(FIRST_TEST_SENTENCE) if k not in DEV_SENTENCES],
        dev=[examples[k] for k in DEV_SENTENCES],
        test=examples[FIRST_TEST_SENTENCE:],
    )


def _example(sentence: MarkedSentence) -> Example:
    typed = [term for term in sentence.terms if term.type and not term.is_coordination]
    innermost = {(term.start, term.end): term for term in reversed(typed)}
    return sentence.example(innermost.values(), "whitespace", cut_at=sentence.terms)


CORPUS = PublicCorpus({"genia": genia.ARCHIVE}, split, flat=False)
