import numpy as np
import pytest

from deepexhaustive.model.engines import choose_engine
from deepexhaustive.text.examples import Example
from deepexhaustive.training.feeding import count_steps, feed, make_targets
from deepexhaustive.training.trainer import Trainer
from tests import toy


def classifier(**changes):
    return Trainer(toy.job(**changes), choose_engine("fused"), "cpu").classifier


@pytest.mark.parametrize(("least", "passes"), [(0, 1), (6, 1), (7, 2)])
def test_an_epoch_is_whole_passes(least, passes):
    model, examples = classifier(min_epoch_steps=least), toy.examples(44)
    sizes = [len(batch.sentences.offsets) - 1 for batch, _ in feed(model, examples, 1, 1)]
    assert sizes == [8, 8, 8, 8, 8, 4] * passes
    assert count_steps(44, model.model.settings) == len(sizes)


def test_targets_leave_out_long_mentions_and_second_types():
    example = Example(("a",) * 6, ((0, 1, "A"), (0, 1, "B"), (0, 6, "A"), (2, 4, "B")))
    batch = classifier().batch([example.words])
    targets = make_targets(batch, [example], {"A": 1, "B": 2}, 0)
    marked = np.flatnonzero(targets[:, 0] == 0)
    assert batch.locate(marked).tolist() == [[0, 0, 1], [0, 2, 4]]
    assert targets[marked].tolist() == [[0, 1, 0], [0, 0, 1]]


@pytest.mark.parametrize("seed", range(5))
def test_smoothing_moves_probability_and_makes_none(seed):
    examples, model = toy.examples(10, seed), classifier()
    batch = model.batch([example.words for example in examples])
    hard, soft = (make_targets(batch, examples, model.vocabulary.labels, s) for s in (0, 0.2))
    assert soft.min() >= 0
    assert (soft != hard).any()
    assert (soft.argmax(axis=1) == hard.argmax(axis=1)).all()
    np.testing.assert_allclose(soft.sum(axis=1), 1, atol=1e-6)
    np.testing.assert_allclose(soft.sum(axis=0), hard.sum(axis=0), rtol=1e-5)


def test_dropout_keeps_the_mean_and_is_off_in_the_papers_recipe():
    examples = toy.examples(200)
    batch, _ = next(feed(classifier(lstm_dropout=0.3, batch_size=200), examples, 1, 1))
    assert batch.dropout[1].mean() == pytest.approx(1, abs=0.02)
    assert (batch.dropout[1] == 0).mean() == pytest.approx(0.3, abs=0.02)
    assert next(feed(classifier(), examples, 1, 1))[0].dropout == []
