from random import Random

import pytest

from deepexhaustive.corpora import augmentation
from deepexhaustive.text.examples import Example

SENTENCE = Example(
    ("BRAF", "and", "p", ".", "R5X", "cause", "skin", "cancer", "."),
    ((0, 1, "Gene"), (2, 5, "Variant"), (6, 8, "Disease")),
)


def context(example):
    inside = {k for start, end, _ in example.spans for k in range(start, end)}
    return [word for k, word in enumerate(example.words) if k not in inside]


def types(example):
    return [type_ for _, _, type_ in example.spans]


@pytest.mark.parametrize("seed", range(20))
def test_a_copy_changes_its_mentions_and_keeps_their_context(seed):
    names = {"Gene": [("IL", "-", "2")], "Disease": [("gout",)]}
    renamed = augmentation.with_other_names(SENTENCE, names, 1, Random(seed))
    varied = augmentation.with_other_variants(SENTENCE, 1, Random(seed))
    mutated = augmentation.with_mutated_genes(SENTENCE, 1, Random(seed))
    assert context(renamed) == context(varied) == context(mutated) == ["and", "cause", "."]
    assert " ".join(renamed.words) == "IL - 2 and p . R5X cause gout ."
    assert types(varied) == types(SENTENCE)
    assert varied.words != SENTENCE.words
    assert types(mutated) == ["Gene", "Variant", "Variant", "Disease"]


def test_sentences_are_chosen_for_rare_names_and_for_identifiers_that_are_no_mention():
    gout, flu = (Example((name, "hurts"), ((0, 1, "Disease"),)) for name in ("gout", "flu"))
    trial, plain = Example(("Trial", "NCT01234567")), Example(("Nothing", "here"))
    given, enough = [gout, gout, plain, gout, trial, flu], {"Disease": 2}
    assert list(augmentation.with_rare_names(given, enough)) == [gout, gout, flu]
    assert list(augmentation.informative(given, enough, 0, Random(0))) == [gout, gout, trial, flu]
    assert list(augmentation.informative(given, enough, 1, Random(0))) == given
