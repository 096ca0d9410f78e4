"""What a trainer feeds the network: batches, their dropout and their targets."""

from dataclasses import replace

import numpy as np
import pytest

from deepexhaustive.devices.backend import choose_engine, use_device
from deepexhaustive.model.targets import TargetTable
from deepexhaustive.runs.fine_tuning import TAUGHT_ABOVE
from deepexhaustive.runs.headers import locate_model
from deepexhaustive.runs.job import Job
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.text.examples import Example
from tests import toy


def trainer(examples, seed=1, **changes):
    job = toy.job(seed, **{"batch_size": len(examples)} | changes)
    job = replace(job, data=replace(job.data, train=examples))
    return job.trainer(choose_engine("fused"), "cpu")


def first_batch(examples, **changes):
    batch, targets = next(trainer(examples, **changes).batches(1))
    return batch, targets.probabilities


@pytest.mark.parametrize(("least", "passes"), [(0, 1), (6, 1), (7, 2)])
def test_an_epoch_is_whole_passes(least, passes):
    batches = trainer(toy.examples(44), batch_size=8, min_epoch_steps=least).batches(1)
    assert [batch.sentences.n_sequences for batch, _ in batches] == [8, 8, 8, 8, 8, 4] * passes


def test_the_papers_targets_leave_out_long_mentions_and_second_types():
    example = Example(("a",) * 6, ((0, 1, "A"), (0, 1, "B"), (0, 6, "A"), (2, 4, "B")))
    batch, targets = first_batch([example])
    marked = np.flatnonzero(targets[:, 0] < 1)
    assert batch.locate(marked).tolist() == [[0, 0, 1], [0, 2, 4]]
    assert targets[marked].tolist() == [[0, 1, 0], [0, 0, 1]]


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
    made = trainer(examples, seed, batch_size=8, min_word_count=14, boundary_smoothing=0.2)
    model, (batch, targets) = made.classifier, next(made.batches(1))

    chosen = [examples[k] for k in np.random.default_rng([seed, 1]).permutation(30)[:8]]
    expected = model.encoder.batch([example.words for example in chosen])
    for name in ("sentences", "spellings", "word_rows", "region_offsets"):
        np.testing.assert_equal(getattr(batch, name), getattr(expected, name))
    np.testing.assert_equal(model.probabilities(batch), model.probabilities(expected))
    own = TargetTable(chosen, model.labels, made.settings)
    np.testing.assert_equal(targets, own.select(np.arange(8), expected, use_device("cpu")))


def test_a_fine_tuned_model_starts_in_agreement_with_its_teacher_under_dropout(toy_model):
    start = SavedModel.load(locate_model(toy_model))
    new = [
        Example((*e.words, "the"), ((n, n + 1, "cell"),), unannotated=frozenset(start.labels.types))
        for e in toy.examples(8)
        for n in [len(e.words)]
    ]
    job = Job(replace(toy.job().data, train=new), start.encoder, initial=start)
    job = job.changed(input_dropout=0.5, lstm_dropout=0.5, word_dropout=0.3)
    made = job.trainer(choose_engine("fused"), "cpu")
    batch, targets = next(made.batches(1))
    sentence, _, end = batch.locate(np.arange(len(targets.probabilities))).T
    old = end < np.diff(batch.sentences.offsets)[sentence], slice(len(start.labels))
    own = made.classifier.probabilities(batch)[old]
    own /= own.sum(axis=1, keepdims=True)
    assert (own.max(axis=1) < 0.9).any()
    np.testing.assert_allclose(targets.probabilities[old], own, atol=2 * TAUGHT_ABOVE)
