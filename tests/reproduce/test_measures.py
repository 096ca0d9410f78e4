"""The expected figures are worked out from GOLD and GUESSES in conftest.py."""

import pytest

from deepexhaustive.metrics import LEVELS, count_levels
from reproduce import published
from reproduce.analysis.distance import rank
from reproduce.analysis.measures import Measure
from reproduce.analysis.protocols import PROTOCOLS
from reproduce.runs.results import Results

ALL = Measure("genia", "test")
BY_NAME = {protocol.name: protocol for protocol in PROTOCOLS}
EXPECTED = {
    "standard": (2 / 5, 2 / 5, 4 / 10),
    "gold regions only": (2 / 3, 2 / 4, 4 / 7),
    "gold regions only, support-weighted": ((1 + 1 / 2) / 4, 2 / 4, (1 + 2 / 3) / 4),
    "long mentions left out": (2 / 5, 2 / 4, 4 / 9),
    "raised threshold": (2 / 5, 2 / 5, 4 / 10),  # recall is below the paper's already
    "token level": (4 / 8, 4 / 19, 8 / 27),
    "macro mean": ((1 + 1 / 4) / 5, 2 / 5, (1 + 2 / 5) / 5),
    "support-weighted mean": ((1 + 1 / 4) / 5, 2 / 5, (1 + 2 / 5) / 5),
}


def shares(scores):
    return pytest.approx(tuple(scores[name] / 100 for name in "prf"))


@pytest.mark.parametrize("name", BY_NAME)
def test_each_protocol(make_record, name):
    assert shares(ALL.score(make_record(), BY_NAME[name])) == EXPECTED[name]


def test_weighting_favours_the_types_with_more_gold_mentions(make_record):
    record = make_record()
    found = record.predictions["test"]
    object.__setattr__(found, "gold", tuple(s for s in found.gold if s.type == "DNA" or not s.unit))
    assert ALL.score(record, BY_NAME["macro mean"])["r"] == pytest.approx(100 * 2 / 5)
    assert ALL.score(record, BY_NAME["support-weighted mean"])["r"] == pytest.approx(100 * 21 / 24)


def test_the_threshold_is_raised_until_recall_is_the_papers(make_record, monkeypatch):
    monkeypatch.setitem(published.OVERALL, ("genia", "test"), {"r": 30.0})
    scores = ALL.score(make_record(), BY_NAME["raised threshold"])
    assert (scores["p"], scores["r"]) == (100, 30)


def test_one_type(make_record):
    protein = Measure("genia", "test", type="protein")
    assert shares(protein.score(make_record())) == (1 / 4, 1, 2 / 5)


@pytest.mark.parametrize("level", LEVELS)
def test_levels_are_counted_as_the_scorer_counts_them(make_record, level):
    record = make_record(noise=0.3)
    found = record.predictions["test"]
    counts = count_levels(found.gold, found.mentions())[level]
    scores = Measure("genia", "test", level=level).score(record)
    assert scores == {"p": counts.p, "r": counts.r, "f": counts.f}


def test_resolving_overlaps_keeps_the_more_probable(make_record):
    flat = Measure("genia", "test", overlaps="none")
    assert shares(flat.score(make_record())) == (1 / 3, 1 / 5, 2 / 8)


@pytest.mark.parametrize("experiment", ["jnlpba", "genia", "mine"])
def test_flatness_comes_from_the_corpus_and_not_the_experiments_name(make_record, experiment):
    row = Measure(experiment, "test")
    assert (row.score(make_record("jnlpba"))["f"], row.score(make_record("genia"))["f"]) == (25, 40)


@pytest.mark.parametrize("name", ["gold regions only", "token level", "long mentions left out"])
def test_the_ranking_finds_the_protocol_that_made_the_figures(make_record, name):
    results = Results("paper", {("paper", "genia"): [make_record()]})
    printed = dict(zip("prf", (100 * share for share in EXPECTED[name]), strict=True))
    best, second, *_ = rank({ALL: printed, Measure("inside", "dev"): printed}, results)
    assert (best.protocol.name, best.distance) == (name, pytest.approx(0))
    assert second.distance > 1
