"""The expected figures are worked out from GOLD and GUESSES in conftest.py."""

from dataclasses import replace

import pytest

from deepexhaustive.metrics import LEVELS, count_levels
from reproduce.beyond.audit import Audit
from reproduce.beyond.diagnostic import PROTOCOLS
from reproduce.experiment import Experiment, Options
from reproduce.paper_table import PaperTable
from reproduce.results import Row, Scores

ALL = Row("All", Experiment("genia", "genia"), "test")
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


def under(protocol, record):
    return BY_NAME[protocol].score(BY_NAME[protocol].count(ALL, record))


def standard(record, **selection):
    return Scores(replace(ALL, **selection), [record]).mean


@pytest.mark.parametrize("name", BY_NAME)
def test_each_protocol(make_record, name):
    assert shares(under(name, make_record())) == EXPECTED[name]


def test_weighting_favours_the_types_with_more_gold_mentions(make_record):
    found = make_record().predictions["test"]
    gold = tuple(span for span in found.gold if span.type == "DNA" or not span.unit)
    record = make_record(predictions={"test": replace(found, gold=gold)})
    assert under("macro mean", record)["r"] == pytest.approx(100 * 2 / 5)
    assert under("support-weighted mean", record)["r"] == pytest.approx(100 * 21 / 24)


def test_the_threshold_is_raised_until_recall_is_the_papers(make_record):
    right = [(0, 1, "protein"), (0, 3, "DNA"), (4, 6, "cell_type"), (20, 21, "cell_line")]
    record = make_record(guesses=[*((*span, 0.9) for span in right), (22, 24, "DNA", 0.6)])
    assert shares(standard(record)) == (0.8, 0.8, 0.8)
    scores = under("raised threshold", record)
    assert (scores["p"], scores["r"]) == (100, 64)


def test_one_type(make_record):
    assert shares(standard(make_record(), type="protein")) == (1 / 4, 1, 2 / 5)


@pytest.mark.parametrize("level", LEVELS)
def test_levels_are_counted_as_the_scorer_counts_them(make_record, level):
    record = make_record(noise=0.3)
    found = record.predictions["test"]
    counts = count_levels(found.gold, found.mentions())[level]
    assert standard(record, level=level) == {"p": counts.p, "r": counts.r, "f": counts.f}


def test_resolving_overlaps_keeps_the_more_probable(make_record):
    assert shares(standard(make_record(), overlaps="none")) == (1 / 3, 1 / 5, 2 / 8)


def test_a_run_on_a_flat_corpus_is_scored_without_overlaps(make_record):
    assert (standard(make_record("jnlpba"))["f"], standard(make_record("genia"))["f"]) == (25, 40)


@pytest.mark.parametrize("name", ["gold regions only", "token level", "long mentions left out"])
def test_the_ranking_finds_the_protocol_that_made_the_figures(commit, name):
    commit()
    commit(recipe="audit")
    printed = dict(zip("prf", (100 * share for share in EXPECTED[name]), strict=True))
    not_run = Row("Not run", Experiment("inside", "genia"), "dev", printed)
    table = PaperTable(2, "Made up", "Row", [replace(ALL, published=printed), not_run])
    best, second, *_ = Audit([table], Options(recorded=True)).fits
    assert (best.protocol.name, best.distance) == (name, pytest.approx(0))
    assert second.distance > 1
