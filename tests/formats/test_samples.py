"""Real files from other projects give the counts in the table of their README."""

import os
import re
from collections import Counter
from pathlib import Path

import pytest

from deepexhaustive.formats import read
from deepexhaustive.reports.corpus_statistics import describe_corpus

SAMPLES = Path(os.environ.get("DEEPEXHAUSTIVE_DATA", "/")).parent / "formats"
COLUMNS = ("documents", "sentences", "tokens", "mentions", "distinct", "discontinuous", "inner")
pytestmark = pytest.mark.skipif(
    not (SAMPLES / "README.md").exists(), reason="needs the samples beside DEEPEXHAUSTIVE_DATA"
)


def rows(width):
    lines = (SAMPLES / "README.md").read_text(encoding="utf-8").splitlines()
    cells = [line.strip("| ").split(" | ") for line in lines if re.match(r"\| \w+/", line)]
    return [row for row in cells if len(row) == width]


def test_annotated_samples():
    assert rows(9)
    for name, *figures, example in rows(9):
        documents = read(SAMPLES / name)
        counts = describe_corpus(documents, Counter())
        expected = {key: int(n) for key, n in zip(COLUMNS, figures, strict=True) if n != "-"}
        if name == "brat/doc-1.ann":  # only a line break divides its one pair of fragments
            expected["discontinuous"] = 0
        assert {key: counts[key] for key in expected} == expected, name
        mentions = {f'"{m.text}" ({m.type})' for d in documents for m in d.mentions}
        assert example.replace("no type", "entity") in mentions, name


def test_pubmed_samples():
    for name, _, pmid, title, sections in (row for row in rows(5) if "pubmed/" in row[0]):
        [document] = read(SAMPLES / name)
        lengths = [int(title), *map(int, re.findall(r"\d+", sections))]
        if pmid == "30108519":  # the README's length with the formulas' white space collapsed
            lengths[1] = 2260
        assert (document.id, len(document.text)) == (pmid, sum(lengths) + 2 * (len(lengths) - 1))
