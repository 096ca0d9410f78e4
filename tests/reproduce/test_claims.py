"""The verdicts on the paper's claims, and the checks of its own arithmetic."""

import pytest

from reproduce.beyond import audit as arithmetic
from reproduce.experiment import Experiment
from reproduce.paper_table import Claim
from reproduce.published import TABLE1, TABLE2, TABLE4
from reproduce.results import Results, Row

FULL, WEAK, TWIN, ABSENT = (
    Row(name, Experiment(name, "genia"), "dev") for name in ("full", "weak", "twin", "absent")
)


@pytest.fixture
def results(make_record):
    records = {
        "full": [make_record()],  # F 40 in every abstract
        "twin": [make_record()],
        "weak": [make_record(guesses=[(0, 1, "protein", 0.9)])],  # F 33.3
    }
    return Results(records=records)


@pytest.mark.parametrize(
    ("subject", "rival", "margin", "verdict"),
    [
        (FULL, WEAK, 0, "holds"),
        (WEAK, FULL, 0, "does not hold"),
        (FULL, TWIN, 0, "cannot tell"),
        (FULL, TWIN, 1, "holds"),
        (FULL, 39.5, 0, "holds"),
        (FULL, 40.5, 0, "does not hold"),
        (FULL, 40.5, 1, "holds"),
        (FULL, 41.5, 1, "does not hold"),
        (FULL, ABSENT, 0, "cannot tell"),
    ],
)
def test_verdicts_follow_the_records(results, subject, rival, margin, verdict):
    assert Claim("", subject, rival, margin)(results).verdict == verdict


def test_a_small_lead_within_the_noise_cannot_be_told(make_record):
    results = Results(records={"full": [make_record(noise=0.3)]})
    finding = Claim("", FULL, results.scores(FULL).mean["f"] - 0.5)(results)
    assert (finding.difference, finding.verdict) == (pytest.approx(0.5), "cannot tell")


def test_only_the_papers_own_row_of_table_2_is_not_a_harmonic_mean():
    odd = [name for name, row in TABLE2.items() if not arithmetic.f_follows(row)]
    assert odd == ["Exhaustive Model"]


def test_the_papers_weighted_means():
    expected = {"p": 93.26, "r": 66.18, "f": 77.19}
    assert arithmetic.weighted_by_type() == pytest.approx(expected, abs=0.005)
    assert arithmetic.weighted_by_length()["r"] == pytest.approx(63.98, abs=0.005)


def test_table_5s_ratios_bound_the_mean_length():
    single = 888 / 4442
    by_hand = single + 3 * (0.896 - single) + 6 * 0.093 + 8 * 0.005 + 10 * 0.006
    assert arithmetic.longest_mean_length() == pytest.approx(by_hand)


@pytest.mark.parametrize("split", ["train", "dev", "test"])
def test_table_1s_types_add_up_as_we_copied_them(split):
    assert sum(TABLE1[name][split] for name in TABLE4) == TABLE1["overall entity"][split]
