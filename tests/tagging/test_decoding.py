from itertools import combinations

import numpy as np
import pytest

from deepexhaustive.decoding import decode
from deepexhaustive.metrics import Span
from deepexhaustive.model.labels import Labels

LABELS = Labels(("a", "b"))
REGIONS = np.array([[0, 0, 1], [0, 0, 2], [0, 1, 3], [1, 1, 3]])
PROBABILITIES = np.array([[0.3, 0.7, 0], [0.1, 0, 0.9], [0.2, 0.8, 0], [0.6, 0.4, 0]])
OUTER, INNER = Span(0, 0, 2, "b"), Span(0, 0, 1, "a")
CROSSING, UNLIKELY = Span(0, 1, 3, "a"), Span(1, 1, 3, "a")


@pytest.mark.parametrize(
    ("threshold", "overlaps", "expected"),
    [
        (None, "any", [OUTER, INNER, CROSSING]),
        (None, "nested", [OUTER, INNER]),
        (None, "none", [OUTER]),
        (0.8, "any", [OUTER, CROSSING]),
        (0.4, "none", [OUTER, UNLIKELY]),
    ],
)
def test_choice_and_order(threshold, overlaps, expected):
    mentions = decode(REGIONS, PROBABILITIES, LABELS, threshold, overlaps)
    assert list(mentions) == expected
    assert mentions[OUTER] == 0.9


def test_no_regions():
    assert decode(REGIONS[:0], PROBABILITIES[:0], LABELS) == {}


@pytest.mark.parametrize("overlaps", ["nested", "none"])
def test_only_a_more_probable_rival_removes_a_mention(overlaps):
    def clash(a, b):
        x, y = set(range(a.start, a.end)), set(range(b.start, b.end))
        return bool(x & y) and (overlaps == "none" or not (x <= y or y <= x))

    rng = np.random.default_rng(0)
    regions = np.array([(0, *pair) for pair in combinations(range(8), 2)])
    for _ in range(30):
        probabilities = rng.dirichlet([1, 1, 1], len(regions))
        every = decode(regions, probabilities, LABELS)
        kept = decode(regions, probabilities, LABELS, overlaps=overlaps)
        assert not any(clash(a, b) for a, b in combinations(kept, 2))
        for span in every.keys() - kept.keys():
            assert any(clash(span, rival) and kept[rival] >= every[span] for rival in kept)


def test_a_label_of_two_types_gives_both_and_its_parts_add_up():
    labels, probabilities = Labels(("a", "b"), (("a", "b"),)), np.array([[0.35, 0.3, 0, 0.35]])
    found = decode(REGIONS[:1], probabilities, labels, 0.4, "none")
    assert found == pytest.approx({Span(0, 0, 1, "a"): 0.65, Span(0, 0, 1, "b"): 0.65})


def test_other_types_lets_only_different_types_nest():
    for inner, kept in (([0.3, 0.7, 0], [OUTER, INNER]), ([0.3, 0, 0.7], [OUTER])):
        probabilities = np.array([inner, PROBABILITIES[1]])
        assert list(decode(REGIONS[:2], probabilities, LABELS, overlaps="other_types")) == kept


def test_other_types_compares_every_type_of_a_label():
    labels = Labels(("a", "b"), (("a", "b"),))
    probabilities = np.array([[0.3, 0, 0.7, 0], [0.1, 0, 0, 0.9]])
    found = decode(REGIONS[:2], probabilities, labels, overlaps="other_types")
    assert list(found) == [Span(0, 0, 2, "a"), Span(0, 0, 2, "b")]
