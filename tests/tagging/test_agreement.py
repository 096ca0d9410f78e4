import numpy as np
import pytest

from deepexhaustive.agreement import agree


def agreed(lines, given, documents=None):
    """The probability of the one type, by region, after agreement with a weight of a half."""
    regions = np.array(sorted(given))
    probabilities = np.array([[1 - given[r], given[r]] for r in sorted(given)], np.float32)
    sentences = [line.split() for line in lines]
    found, after = agree(sentences, documents or [0] * len(lines), regions, probabilities, 0.5)
    return dict(zip(map(tuple, found.tolist()), after[:, 1].tolist(), strict=True))


def test_occurrences_move_to_their_mean_within_a_document_only():
    lines, given = ["Myc binds", "a Myc", "Myc"], {(0, 0, 1): 0.8, (2, 0, 1): 0.2}
    expected = {(0, 0, 1): 0.6, (1, 1, 2): 0.2, (2, 0, 1): 0.2}
    assert agreed(lines, given, [0, 0, 1]) == pytest.approx(expected)


def test_a_string_within_a_longer_mention_takes_no_part():
    given = {(0, 0, 1): 0.9, (1, 0, 2): 0.9}
    assert agreed(["cancer", "breast cancer"], given) == pytest.approx(given)


@pytest.mark.parametrize(("short", "after"), [("TNF", 0.35), ("XYZ", 0.2)])
def test_an_abbreviation_agrees_with_its_long_form(short, after):
    found = agreed([f"tumor necrosis factor ( {short} )"], {(0, 0, 3): 0.8, (0, 4, 5): 0.2})
    assert found[0, 4, 5] == pytest.approx(after)


def test_an_improbable_gold_region_that_a_record_keeps_changes_nothing():
    lines, given = ["Myc", "Myc", "Ras Ras"], {(0, 0, 1): 0.8}
    with_gold = agreed(lines, given | {(1, 0, 1): 0.04, (2, 0, 1): 0.04})
    assert with_gold == pytest.approx(agreed(lines, given) | {(2, 0, 1): 0.04})
