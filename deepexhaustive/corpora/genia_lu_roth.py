"""GENIA with the mentions of Lu and Roth (2015), in the same sentences and splits as `genia`.

A coordination is one mention as a whole, and a span with two types counts twice.
"""

from pathlib import Path

from deepexhaustive.corpora import genia
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.corpora.genia_markup import MarkedSentence, read_sentences
from deepexhaustive.corpora.public import PublicCorpus
from deepexhaustive.text.examples import Example


def split(xml: Path) -> Corpus:
    examples = [_example(sentence) for sentence in read_sentences(xml)]
    return Corpus("GENIA-Lu-Roth", "alphanumeric", *genia.split_in_file_order(examples))


def _example(sentence: MarkedSentence) -> Example:
    mentions = [term for term in sentence.terms if term.type]
    # The cuts keep 18 training mentions that end inside a word. They change no dev or test token.
    return sentence.example(mentions, "alphanumeric", cut_at=mentions)


CORPUS = PublicCorpus({"genia": genia.ARCHIVE}, split, flat=False)
