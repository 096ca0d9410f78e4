import random

import pytest

from deepexhaustive.metrics import Counts, Span, count, count_levels, depth, inner, outer


def test_counts():
    a, b, c = (Span(0, 0, end, "x") for end in (1, 2, 3))
    counts = count([a, a, b, c], [a, Span(0, 0, 2, "y")])
    assert (counts.p, counts.r, counts.f) == pytest.approx((50, 100 / 3, 40))
    assert (Counts().p, Counts().r, Counts().f) == (0, 0, 0)


def test_nesting_agrees_with_its_definition():
    def within(a, b):
        return a.unit == b.unit and b.start <= a.start and a.end <= b.end and a[:3] != b[:3]

    def layers(span, spans):
        return 1 + max((layers(other, spans) for other in spans if within(other, span)), default=0)

    rng = random.Random(0)
    for _ in range(300):
        spans = {
            Span(rng.randrange(2), *sorted(rng.sample(range(6), 2)), rng.choice("xy"))
            for _ in range(6)
        }
        assert inner(spans) == {a for a in spans for b in spans if within(a, b)}
        assert outer(spans) == {b for a in spans for b in spans if within(a, b)}
        assert depth(spans) == max(layers(span, spans) for span in spans)


def test_a_correct_prediction_has_its_gold_level():
    whole, part = Span(0, 0, 3, "x"), Span(0, 0, 1, "y")
    levels = count_levels([whole, part], [part])
    assert (levels["nested"], levels["top-level"]) == (Counts(2, 1, 1), Counts(1, 0, 0))
