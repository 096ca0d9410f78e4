import json
from dataclasses import replace

import numpy as np
import pytest

from deepexhaustive import Document, Error, Mention, compare, write
from deepexhaustive.reports.bootstrap import paired_test
from tests.reports.simulated import corpus, difficulties, found, gold

RANDOM = np.random.default_rng(0)
CHANCES = difficulties(RANDOM, 40, 3)
BETTER, WORSE = found(RANDOM, CHANCES), found(RANDOM, 0.7 * CHANCES)


def test_it_is_the_paired_bootstrap_of_the_tables():
    tallies = [np.array([[(9, 9, d.sum()) for d in right]]) for right in (BETTER, WORSE)]
    expected, result = paired_test(*tallies), compare(gold(40, 3), corpus(BETTER), corpus(WORSE))
    assert result.difference == pytest.approx(100 * (BETTER.mean() - WORSE.mean()))
    assert (result.interval, result.p) == ((expected.low, expected.high), expected.p_value)
    assert "A has the higher F" in str(result)
    assert "B has the higher F" in str(compare(gold(40, 3), corpus(WORSE), corpus(BETTER)))


def test_a_system_does_not_differ_from_itself():
    result = compare(gold(40, 3), corpus(BETTER), corpus(BETTER, joined=True))
    assert (result.difference, result.interval, result.p) == (0, (0, 0), 1)
    assert "could be chance" in result._repr_html_()


def test_a_rare_type_has_a_difference_but_no_test():
    rare = Document("rare", "Myc", (Mention(0, 3, "rare"),))
    missed = replace(rare, mentions=())
    result = compare([*gold(40, 3), rare], [*corpus(BETTER), rare], [*corpus(WORSE), missed])
    assert (result.by_type["rare"].difference, result.by_type["rare"].p) == (100, None)
    assert result.by_type["x"].p < 0.01


def test_one_sentence_proves_nothing():
    result = compare(gold(1, 1), gold(1, 1), corpus([[[True, False, False]]])).as_dict()
    assert (round(result["difference"]), result["interval"], result["p"]) == (67, None, None)


def test_the_system_with_another_text_is_named():
    with pytest.raises(Error, match=r"^system B: the texts differ"):
        compare(gold(2, 1), gold(2, 1), gold(3, 1))


def test_the_command(cli, tmp_path):
    files = [tmp_path / name for name in ("gold.conll", "a.jsonl", "b.conll")]
    for path, documents in zip(files, (gold(40, 3), corpus(BETTER), corpus(WORSE)), strict=True):
        write(documents, path)
    printed = json.loads(cli("compare", *files, "--json").stdout)
    assert printed == compare(*files).as_dict()
    assert 0 < printed["interval"][0] < printed["difference"] < printed["interval"][1]
    assert f"{printed['difference']:+.2f}" in cli("compare", *files).stdout
