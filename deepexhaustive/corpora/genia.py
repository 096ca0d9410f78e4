"""GENIA 3.02 as Sohrab and Miwa (2018) count it. `formats.genia` decides what is a mention."""

from dataclasses import replace
from pathlib import Path

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.corpora.download import Archive
from deepexhaustive.corpora.public import PublicCorpus
from deepexhaustive.documents import Document
from deepexhaustive.formats import genia
from deepexhaustive.text.examples import Example, to_examples

ARCHIVE = Archive(
    name="GENIAcorpus3.02.tgz",
    sha256="85b2aede313308c33783ba508d054d0af0ff9c7e48490f0db5168a9f88d74d1c",
    member="GENIA_term_3.02/GENIAcorpus3.02.xml",
    member_sha256="c6d6966ea48522e48aa4b268323934897d9336fab3942fb48134ac174d989c5e",
    addresses=(
        "http://www.nactem.ac.uk/GENIA/current/GENIA-corpus/Term/GENIAcorpus3.02.tgz",
        "https://raw.githubusercontent.com/amichay-doitch/crfpp"
        "/432d69b873e5e10acdb81ecb5d78259e267628d4/data/GENIAcorpus3.02.tgz",
    ),
)
GENIA_TRAIN_SENTENCES = 15_022
GENIA_DEV_SENTENCES = 1_669


def split(xml: Path) -> Corpus:
    """Mentions that begin or end inside a token are dropped, as the paper's Table 1 implies."""
    with xml.open("rb") as file:
        examples = to_examples(map(_on_token_boundaries, genia.read(file)))
    return Corpus("GENIA", "alphanumeric", *cut_in_file_order(examples))


def cut_in_file_order(
    examples: list[Example],
) -> tuple[list[Example], list[Example], list[Example]]:
    """The training, dev and test sentences. Both cuts fall inside an article."""
    dev, test = GENIA_TRAIN_SENTENCES, GENIA_TRAIN_SENTENCES + GENIA_DEV_SENTENCES
    return examples[:dev], examples[dev:test], examples[test:]


def _on_token_boundaries(document: Document) -> Document:
    tokens = (token for sentence in document.sentences for token in sentence.tokens)
    starts, ends = map(set, zip(*tokens, strict=True))
    whole = (m for m in document.mentions if m.start in starts and m.end in ends)
    return replace(document, mentions=tuple(whole))


CORPUS = PublicCorpus({"genia": ARCHIVE}, split, flat=False)
load_genia = CORPUS.load
