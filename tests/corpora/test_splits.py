"""The real corpora's counts. Table 1 of the paper differs from GENIA's by ten mentions at most."""

import os

import pytest

from deepexhaustive.corpora.download import find
from deepexhaustive.corpora.genia import load_genia
from deepexhaustive.corpora.jnlpba import load_jnlpba
from deepexhaustive.scoring.statistics import describe

pytestmark = pytest.mark.skipif(
    not os.environ.get("DEEPEXHAUSTIVE_DATA"), reason="DEEPEXHAUSTIVE_DATA is not set"
)

GENIA = {
    "sentences": [15_022, 1_669, 1_855],
    "tokens": [454_747, 48_919, 57_017],
    "mentions": [46_850, 4_445, 5_580],
    "DNA": [7_922, 1_061, 1_284],
    "RNA": [728, 140, 117],
    "protein": [29_031, 2_342, 3_102],
    "cell_line": [3_149, 339, 460],
    "cell_type": [6_020, 563, 617],
    "top-level": [42_464, 4_023, 4_947],
    "nested": [8_291, 803, 1_202],
    "multi-token": [33_957, 3_557, 4_208],
}


def splits(corpus):
    return corpus.train, corpus.dev, corpus.test


def require(*names):
    for name in names:
        assert find(name), f"DEEPEXHAUSTIVE_DATA lacks {name}, and tests download nothing"


@pytest.fixture(scope="module")
def genia():
    require("genia")
    return load_genia()


@pytest.fixture(scope="module")
def genia_counts(genia):
    return [{**c, **c["types"], **c["levels"]} for c in map(describe, splits(genia))]


@pytest.fixture(scope="module")
def jnlpba():
    require("jnlpba-train", "jnlpba-test")
    return load_jnlpba()


@pytest.mark.parametrize("what", GENIA)
def test_genia_counts(genia_counts, what):
    assert [counts[what] for counts in genia_counts] == GENIA[what]


def test_genia_mean_lengths(genia_counts):
    means = [
        sum(size * n for size, n in enumerate(counts["lengths"], 1)) / counts["mentions"]
        for counts in genia_counts
    ]
    assert [round(mean, 2) for mean in means] == [2.87, 3.13, 2.93]


def test_genia_dev_coverage_by_region_size(genia_counts):
    dev = genia_counts[1]
    covered = [100 * sum(dev["lengths"][:size]) / dev["mentions"] for size in (3, 6, 8, 10)]
    assert [round(share, 1) for share in covered] == [65.9, 93.8, 98.4, 99.4]


def test_genia_articles_counted_where_they_start(genia):
    train, dev, test = ({example.document for example in split} for split in splits(genia))
    assert [len(train), len(dev - train), len(test - dev)] == [1_599, 189, 212]
    assert len(train & dev) == len(dev & test) == 1


def test_jnlpba_counts(jnlpba):
    given, test = describe(jnlpba.train + jnlpba.dev), describe(jnlpba.test)
    assert (given["sentences"], given["mentions"]) == (18_546, 51_301)
    assert (test["sentences"], test["mentions"]) == (3_856, 8_662)
    assert test["types"] == {
        "DNA": 1_056,
        "RNA": 118,
        "cell_line": 500,
        "cell_type": 1_921,
        "protein": 5_067,
    }
    assert given["depth"] == test["depth"] == 1


def test_jnlpba_holds_out_the_last_tenth_of_its_abstracts(jnlpba):
    numbers = [{example.document for example in split} for split in splits(jnlpba)]
    assert numbers == [set(range(1_800)), set(range(1_800, 2_000)), set(range(2_000, 2_404))]


def test_only_jnlpba_keeps_its_hyphens(genia, jnlpba):
    assert genia.train[0].words[:3] == ("IL", "-", "2")
    assert jnlpba.train[0].words[0] == "IL-2"
