"""The real corpora's counts. Table 1 of the paper differs from GENIA's by ten mentions at most."""

import json
import lzma
import os
from itertools import groupby
from pathlib import Path

import pytest

from deepexhaustive import corpora
from deepexhaustive.corpora.download import find
from deepexhaustive.reports.corpus_statistics import describe

pytestmark = pytest.mark.skipif(
    not os.environ.get("DEEPEXHAUSTIVE_DATA"), reason="DEEPEXHAUSTIVE_DATA is not set"
)

# Records and the keys of runs hold these.
DIGESTS = [
    "GENIA#da57eb2ae260",
    "JNLPBA#555ccf05d7e6",
    "GENIA-Lu-Roth#b92a7af081d5",
    "GENIA-Shen#2b04dc24bf6e",
]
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


def load(name):
    for archive in corpora.definition(name).archives.values():
        assert find(archive), f"DEEPEXHAUSTIVE_DATA lacks {name}, and tests download nothing"
    return corpora.load(name)


@pytest.fixture(scope="module")
def genia():
    return load("genia")


@pytest.fixture(scope="module")
def genia_counts(genia):
    return [{**c, **c["types"], **c["levels"]} for c in map(describe, splits(genia))]


@pytest.fixture(scope="module")
def jnlpba():
    return load("jnlpba")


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


@pytest.mark.parametrize("data", DIGESTS)
def test_the_data_is_that_of_earlier_runs(data):
    corpus = load(data.partition("#")[0])
    assert f"{corpus.name}#{corpus.digest}" == data


@pytest.fixture(scope="module")
def lu_roth():
    return load("genia-lu-roth")


@pytest.fixture(scope="module")
def shen():
    return load("genia-shen")


def public_file(name):
    path = Path(os.environ["DEEPEXHAUSTIVE_DATA"], "genia-versions", f"{name}.xz")
    if not path.exists():
        pytest.skip(f"{path} is absent; docs/credits.md says where it is published")
    return lzma.decompress(path.read_bytes()).decode()


def sizes(corpus):
    return [(len(split), sum(len(e.spans) for e in split)) for split in splits(corpus)]


def test_lu_roth_counts(lu_roth, genia):
    assert sizes(lu_roth) == [(15_022, 47_006), (1_669, 4_461), (1_855, 5_596)]
    assert [e.words for e in lu_roth.dev + lu_roth.test] == [
        e.words for e in genia.dev + genia.test
    ]
    assert any(len({span[:2] for span in e.spans}) < len(e.spans) for e in lu_roth.test)


def test_lu_roth_against_the_public_test_file(lu_roth):
    def in_characters(words, spans):
        return {(len("".join(words[:a])), len("".join(words[:b])), type_) for a, b, type_ in spans}

    lines = public_file("lu-roth-test.data").split("\n")
    public = agreed = other_tokens = 0
    for example, line, mentions in zip(lu_roth.test, lines[:-1:4], lines[2::4], strict=True):
        words = tuple(line.split())
        assert "".join(words) == "".join(example.words)
        fields = (m.replace(" G#", ",").split(",") for m in mentions.split("|") if m)
        theirs = in_characters(words, [(int(a), int(b), type_) for a, b, type_ in fields])
        public += len(theirs)
        agreed += len(theirs & in_characters(example.words, example.spans))
        other_tokens += words != example.words
    assert (public, agreed, other_tokens) == (5_596, 5_594, 155)


def test_shen_counts(shen):
    assert sizes(shen) == [(15_023, 45_144), (1_669, 5_365), (1_854, 5_506)]


@pytest.mark.parametrize(("split", "other_labels"), [("dev", 1), ("test", 2)])
def test_shen_against_the_public_files(shen, split, other_labels):
    public, differing = json.loads(public_file(f"shen-{split}.json")), 0
    for example, sentence in zip(getattr(shen, split), public, strict=True):
        assert example.words == tuple(sentence["sentence"])
        theirs = {(m["index"][0], m["index"][-1] + 1, m["type"]) for m in sentence["ner"]}
        assert {span[:2] for span in example.spans} == {span[:2] for span in theirs}
        differing += len(theirs - set(example.spans))
    assert differing == other_labels


def test_only_shens_dev_sentences_lie_in_the_text_of_the_vectors(shen, genia):
    last_article = genia.train[-1].document
    assert max(e.document for e in shen.dev) < last_article < min(e.document for e in shen.test)


@pytest.mark.skipif("DEEPEXHAUSTIVE_DATA" not in os.environ, reason="needs BioRED's relatives")
def test_biored_keeps_every_mention_and_its_relatives_hold_none_of_its_held_out_abstracts():
    own, relatives = corpora.load("biored"), corpora.load("biored-relatives")
    mentions = [sum(len(e.spans) for e in split) for split in own.splits.values()]
    assert mentions == [13_351, 3533, 3535]
    titles = {next(group).words for _, group in groupby(own.dev + own.test, lambda e: e.document)}
    assert len(titles) == 200
    assert titles.isdisjoint(example.words for example in relatives.train)
    assert {len(example.unannotated) for example in relatives.train} == {0, 4, 5}
