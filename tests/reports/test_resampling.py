"""The intervals cover as they claim, whatever the number of documents."""

from dataclasses import replace

import numpy as np
import pytest

from deepexhaustive import compare, score
from deepexhaustive.reports.bootstrap import Resampling
from tests.reports.simulated import corpus, difficulties, found, gold

# Of 200 true 95% intervals, 181 to 198 cover, 998 times in 1,000.
TRIALS, COVERING = 200, range(181, 199)


def test_the_interval_of_f_covers_the_true_f():
    random, wanted = np.random.default_rng(0), gold(40, 2)
    systems = (corpus(found(random, difficulties(random, 40, 2))) for _ in range(TRIALS))
    intervals = [score(wanted, system).interval for system in systems]
    assert sum(low <= 70 <= high for low, high in intervals) in COVERING


def test_the_interval_of_a_difference_covers_the_true_difference():
    random, wanted, covered = np.random.default_rng(1), gold(40, 1), 0
    for _ in range(TRIALS):
        chances = difficulties(random, 40, 1)
        result = compare(wanted, *(corpus(found(random, chances * k)) for k in (1, 0.9)))
        covered += result.interval[0] <= 7 <= result.interval[1]
    assert covered in COVERING


def test_a_file_without_document_breaks_gets_about_the_interval_that_they_would_give():
    random = np.random.default_rng(2)
    system = corpus(found(random, difficulties(random, 200, 8)))
    apart, joined = score(gold(200, 8), system), score(gold(200, 8, joined=True), system)
    assert joined.resampling == Resampling("runs of sentences", 50)
    assert "too few documents" in str(joined.resampling)
    # Drawing single sentences would make it little more than half as wide.
    assert np.diff(joined.interval) == pytest.approx(np.diff(apart.interval), rel=0.2)


@pytest.mark.parametrize(
    ("documents", "sentences", "unit", "count", "note"),
    [
        (30, 1, "documents", 30, "samples of 30 documents."),
        (10, 5, "documents", 10, "somewhat too narrow."),
        (9, 5, "sentences", 45, "not for new ones."),
        (1, 10, "sentences", 10, "somewhat too narrow."),
        (1, 9, "sentences", 9, "at least 10 sentences with mentions."),
    ],
)
def test_what_is_drawn(documents, sentences, unit, count, note):
    report = score(gold(documents, sentences), gold(documents, sentences))
    assert report.resampling == Resampling(unit, count)
    assert str(report.resampling).endswith(note)
    assert report.interval == ((100, 100) if count >= 10 else None)


def test_records_with_one_id_are_one_document():
    records = [replace(d, id=f"d{k // 3}") for k, d in enumerate(gold(36, 1))]
    assert score(records, records).resampling == Resampling("documents", 12)


def test_a_document_that_holds_most_mentions_is_not_drawn_whole():
    lopsided = [replace(gold(1, 20)[0], id="long"), *gold(12, 1)]
    assert score(lopsided, lopsided).resampling == Resampling("sentences", 32)


def test_nothing_to_score_has_no_interval():
    assert score([], []).as_dict()["interval"] is None
    assert compare([], [], []).p is None
