import numpy as np
import pytest
from deepexhaustive.training.feeding import Feeder, make_targets

from deepexhaustive.model.engines import choose_engine, use_device
from deepexhaustive.text.examples import Example
from deepexhaustive.training.trainer import Trainer
from tests import toy


def classifier(**changes):
    return Trainer(toy.job(**changes), choose_engine("fused"), "cpu").classifier


def first_batch(examples, **changes):
    return next(Feeder(classifier(batch_size=len(examples), **changes), examples).epoch(1, 1))


@pytest.mark.parametrize(("least", "passes"), [(0, 1), (6, 1), (7, 2)])
def test_an_epoch_is_whole_passes(least, passes):
    model, examples = classifier(min_epoch_steps=least), toy.examples(44)
    feeder = Feeder(model, examples)
    sizes = [batch.sentences.number for batch, _ in feeder.epoch(1, 1)]
    assert sizes == [8, 8, 8, 8, 8, 4] * passes
    assert feeder.steps == len(sizes)


def test_targets_leave_out_long_mentions_and_second_types():
    example = Example(("a",) * 6, ((0, 1, "A"), (0, 1, "B"), (0, 6, "A"), (2, 4, "B")))
    batch = classifier().batch([example.words])
    marked, targets = make_targets(batch, [example], {"A": 1, "B": 2}, 0)
    assert batch.locate(marked).tolist() == [[0, 0, 1], [0, 2, 4]]
    assert targets.tolist() == [[0, 1, 0], [0, 0, 1]]


@pytest.mark.parametrize("seed", range(5))
def test_smoothing_moves_probability_and_makes_none(seed):
    hard, soft = (
        first_batch(toy.examples(10, seed), boundary_smoothing=share)[1] for share in (0, 0.2)
    )
    assert soft.min() >= 0
    assert (soft != hard).any()
    assert (soft.argmax(axis=1) == hard.argmax(axis=1)).all()
    np.testing.assert_allclose(soft.sum(axis=1), 1, atol=1e-6)
    np.testing.assert_allclose(soft.sum(axis=0), hard.sum(axis=0), rtol=1e-5)


def test_dropout_keeps_the_mean_and_is_off_in_the_papers_recipe():
    batch, _ = first_batch(toy.examples(200), lstm_dropout=0.3)
    mask = batch.lstm_mask.on(use_device("cpu"))
    assert mask.mean() == pytest.approx(1, abs=0.02)
    assert (mask == 0).mean() == pytest.approx(0.3, abs=0.02)
    assert batch.lstm_mask.bits.nbytes <= mask.size / 8 + 1
    assert first_batch(toy.examples(9))[0].lstm_mask is None


@pytest.mark.parametrize("seed", range(5))
def test_a_batch_from_the_indexed_corpus_is_that_of_its_own_sentences(seed):
    examples = toy.examples(30, seed)
    model = classifier(min_word_count=14, boundary_smoothing=0.2)
    order = np.random.default_rng([seed, 1]).permutation(30)[:8]
    batch, targets = next(Feeder(model, examples).epoch(seed, 1))

    chosen = [examples[k] for k in order]
    expected = model.batch([example.words for example in chosen])
    for name in ("sentences", "spellings", "word_rows", "region_offsets"):
        np.testing.assert_equal(getattr(batch, name), getattr(expected, name))
    np.testing.assert_equal(model.probabilities(batch), model.probabilities(expected))
    marked, probabilities = make_targets(expected, chosen, model.vocabulary.labels, 0.2)
    np.testing.assert_equal(targets[marked], probabilities)
    assert (np.delete(targets, marked, axis=0) == [1, 0, 0]).all()
