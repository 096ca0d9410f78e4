import numpy as np
import pytest

from deepexhaustive.model.vocabulary import MAX_SPELLING, UNTRAINED, Vocabulary, make_batch
from tests import toy

VOCABULARY = Vocabulary().extended([example.words for example in toy.examples(40)])


@pytest.mark.parametrize("seed", range(10))
def test_regions_are_every_span_up_to_the_size(seed):
    sentences, size = [example.words for example in toy.examples(6, seed)], seed + 1
    batch = make_batch(sentences, VOCABULARY, toy.vectors(), size)
    spans = [(s, i, j) for s in range(6) for i in range(-2, 16) for j in range(-2, 16)]
    valid = [(s, i, j) for s, i, j in spans if 0 <= i < j <= min(i + size, len(sentences[s]))]
    assert list(map(tuple, batch.locate(np.arange(batch.region_offsets[-1])))) == valid
    expected = [valid.index(span) if span in valid else -1 for span in spans]
    assert batch.number(np.array(spans)).tolist() == expected


def test_words_are_looked_up_as_written_then_in_lower_case_else_zeros():
    vectors = toy.vectors()
    batch = make_batch([["gene", "GENE", "unseen", "Unseen", "nowhere"]], VOCABULARY, vectors, 2)
    assert batch.word_rows.tolist() == [VOCABULARY.words.index("gene")] * 2 + [UNTRAINED] * 3
    assert (
        batch.fixed_vectors[batch.fixed_rows[2:4]] == vectors.values[vectors.rows["unseen"]]
    ).all()
    fixed = np.vstack([batch.fixed_vectors, np.zeros(vectors.size)])  # row -1 reads as zeros
    assert not fixed[batch.fixed_rows[[0, 1, 4]]].any()


def test_a_huge_word_is_spelled_by_its_ends():
    batch = make_batch([["a" * 10**6 + "b"]], VOCABULARY, toy.vectors(), 2)
    assert (
        batch.spellings.items.tolist() == VOCABULARY.spell("a" * (MAX_SPELLING - 1) + "b").tolist()
    )


def test_extending_keeps_every_number_and_leaves_rare_words_untrained():
    new = [("Aa", "Aa", "rare")]
    extended = VOCABULARY.extended(new, min_count=2)
    assert extended.words == (*VOCABULARY.words, "Aa")
    assert extended.characters.startswith(VOCABULARY.characters)
    assert extended.spell("rare").all()


@pytest.mark.parametrize(
    ("word", "plain"),
    [
        ("κB", "kappaB"),
        ("‑", "-"),
        ("ß", "beta"),
        ("µM", "muM"),
        ("Ca²⁺", "Ca2+"),
        ("é", "e"),
        ("細", "細"),
    ],
)
def test_only_unseen_characters_are_respelled(word, plain):
    assert VOCABULARY.respell(word) == plain
    assert VOCABULARY.extended([[word]]).respell(word) == word
