"""The JNLPBA 2004 shared task. Its training set is the whole of GENIA, without nesting."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.corpora.download import Archive
from deepexhaustive.corpora.public import PublicCorpus
from deepexhaustive.text.examples import Example

_OFFICIAL = "http://www.nactem.ac.uk/GENIA/current/Shared-tasks/JNLPBA"
_MIRROR = (
    "https://raw.githubusercontent.com/wolfe-pack/wolfe"
    "/84fa659cb49374c99b8a7488af8adb17d5edd856"
    "/wolfe-examples/src/main/resources/ml/wolfe/datasets/genia"
)
TRAIN_ARCHIVE = Archive(
    name="Genia4ERtraining.tar.gz",
    sha256="425689a68128b4ebc4f6a968eb0d3123f54481945de14ff139265beee65119e9",
    member="Genia4ERtask2.iob2",
    member_sha256="ba0d64663077e5d15313e7a653744ed9bda8d0b1437da47e2908e85c0980e0c9",
    addresses=(f"{_OFFICIAL}/Train/Genia4ERtraining.tar.gz", f"{_MIRROR}/Genia4ERtraining.tar.gz"),
)
TEST_ARCHIVE = Archive(
    name="Genia4ERtest.tar.gz",
    sha256="f85c3dad6890300ff312fab5e66253767cb2040bd780959b3bb830f03a4b6a12",
    member="Genia4EReval2.iob2",
    member_sha256="4334602737eef0aa3a91c8d5b5122f23447baa85c276c27385f921cb228a1e7c",
    addresses=(f"{_OFFICIAL}/Evaluation/Genia4ERtest.tar.gz", f"{_MIRROR}/Genia4ERtest.tar.gz"),
)


def split(train_file: Path, test_file: Path) -> Corpus:
    """JNLPBA has no dev set, so the last tenth of the training abstracts is held out."""
    given, test = (_abstracts(file) for file in (train_file, test_file))
    examples = [e for number, text in enumerate(given + test) for e in _sentences(text, number)]
    first_dev, first_test = len(given) - len(given) // 10, len(given)
    return Corpus(
        "JNLPBA",
        "hyphenated",
        train=[e for e in examples if e.document < first_dev],
        dev=[e for e in examples if first_dev <= e.document < first_test],
        test=[e for e in examples if first_test <= e.document],
    )


def _abstracts(file: Path) -> list[list[str]]:
    """The lines of each abstract. A line is a token and its tag, or is empty after a sentence."""
    parts = file.read_text(encoding="ascii").split("###MEDLINE:")[1:]
    return [part.splitlines()[1:] for part in parts]


def _sentences(lines: list[str], document: int) -> Iterator[Example]:
    for is_sentence, rows in groupby(lines, bool):
        if is_sentence:
            words, tags = zip(*(row.split("\t") for row in rows), strict=True)
            yield Example(words, _spans(tags), document)


def _spans(tags: Sequence[str]) -> tuple[tuple[int, int, str], ...]:
    """The mentions in IOB2 tags: B-DNA begins one, and I-DNA continues it."""
    spans: list[tuple[int, int, str]] = []
    for position, tag in enumerate(tags):
        if tag.startswith("B-"):
            spans.append((position, position + 1, tag[2:]))
        elif tag.startswith("I-"):
            spans[-1] = (spans[-1][0], position + 1, spans[-1][2])
    return tuple(spans)


CORPUS = PublicCorpus(
    {"jnlpba-train": TRAIN_ARCHIVE, "jnlpba-test": TEST_ARCHIVE}, split, flat=True
)
