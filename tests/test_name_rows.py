"""The measurement of the sheet of counts, and the bound on mixed concepts that the rules keep."""

import os

import pytest

from experiments import name_rows


def test_a_mention_is_mixed_if_its_row_has_a_more_frequent_concept():
    mentions = [("a", "1"), ("a", "1"), ("a", "2"), ("a", "-"), ("b", "2"), ("c", "")]
    assert name_rows.rows_and_mixed(mentions) == (3, 1)


@pytest.mark.skipif("DEEPEXHAUSTIVE_DATA" not in os.environ, reason="needs the PubTator corpora")
def test_names_save_rows_and_mix_few_more_concepts():
    results = map(name_rows.measure, name_rows.FILES)
    mentions, texts, mixed_before, rows, mixed = map(sum, zip(*results, strict=True))
    assert rows < 0.85 * texts
    assert mixed - mixed_before <= 0.02 * mentions
