"""GENIA 3.02 as Sohrab and Miwa (2018) count it. It has five types of mention."""

import re
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import parse

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.corpora.download import Archive
from deepexhaustive.corpora.public import PublicCorpus
from deepexhaustive.documents import Document, Mention, Offsets, Sentence
from deepexhaustive.text.examples import Example, to_examples
from deepexhaustive.text.tokens import split_tokens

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
FIRST_TYPE = re.compile(r"G#(DNA|RNA|protein|cell_line|cell_type)?")
# A part of a coordination is a prefix ("T*") or a suffix ("*cells"), by where its star stands.
_PART = {(False, True): "P", (True, False): "S"}


def split(xml: Path) -> Corpus:
    """Mentions that begin or end inside a token are dropped, as the paper's Table 1 implies."""
    articles = map(read_article, parse(xml).iter("article"))
    examples = to_examples(map(_on_token_boundaries, articles))
    return Corpus("GENIA", "alphanumeric", *split_in_file_order(examples))


def split_in_file_order(
    examples: list[Example],
) -> tuple[list[Example], list[Example], list[Example]]:
    """The training, dev and test sentences. Both boundaries fall inside an article."""
    dev, test = GENIA_TRAIN_SENTENCES, GENIA_TRAIN_SENTENCES + GENIA_DEV_SENTENCES
    return examples[:dev], examples[dev:test], examples[test:]


def read_article(article: Element) -> Document:
    """An abstract, with one sentence on each line."""
    lines = list(article.iter("sentence"))
    text = "\n".join("".join(element.itertext()) for element in lines)
    types: dict[Offsets, str] = {}
    sentences = []
    start = 0
    for element in lines:
        end = _collect(element, text, start, types)
        sentences.append(Sentence(start, end, split_tokens(text, "alphanumeric", start, end)))
        start = end + 1
    mentions = (Mention(a, b, type_, text[a:b]) for (a, b), type_ in sorted(types.items()))
    id_ = article.findtext("articleinfo/bibliomisc", "")
    return Document(id_, text, tuple(mentions), tuple(sentences))


def _collect(element: Element, text: str, start: int, types: dict[Offsets, str]) -> int:
    """Add the mentions of an element that begins at `start` to `types`, and return its end."""
    end = start + len(element.text or "")
    parts = []
    for child in element:
        child_end = _collect(child, text, end, types)
        parts.append(("" if "sem" in child.attrib else child.get("lex", ""), end, child_end))
        end = child_end + len(child.tail or "")
    meaning = element.get("sem", "")
    named = FIRST_TYPE.search(meaning)
    if named and named[1]:
        span = _conjunct(parts, text) if meaning.startswith("(") else (start, end)
        if span:
            first, after = span
            covered = text[first:after]
            first += len(covered) - len(covered.lstrip())
            # Children came first, so the outer element's label wins.
            types[first, first + len(covered.strip())] = named[1]
    return end


def _conjunct(parts: list[tuple[str, int, int]], text: str) -> Offsets | None:
    """The contiguous conjunct of a coordination: "T cells" in "B and T cells"."""
    shape = "".join(_PART.get((lex.startswith("*"), lex.endswith("*")), "?") for lex, _, _ in parts)
    if not re.fullmatch("P+S|PS+", shape):
        return None
    joint = shape.index("S")
    (_, start, prefix_end), (_, suffix_start, end) = parts[joint - 1 : joint + 1]
    return None if text[prefix_end:suffix_start].strip() else (start, end)


def _on_token_boundaries(document: Document) -> Document:
    tokens = (token for sentence in document.sentences for token in sentence.tokens)
    starts, ends = map(set, zip(*tokens, strict=True))
    whole = (m for m in document.mentions if m.start in starts and m.end in ends)
    return replace(document, mentions=tuple(whole))


CORPUS = PublicCorpus({"genia": ARCHIVE}, split, flat=False)
load_genia = CORPUS.load
