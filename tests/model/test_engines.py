"""Stock is held to the paper's equations, and fused to stock."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose

from deepexhaustive.devices.backend import choose_engine
from deepexhaustive.model.weights import get_weights, set_weights
from deepexhaustive.text.examples import Example
from tests import toy

VARIANTS = {
    "both": {},
    "boundary": {"representation": "boundary"},
    "inside": {"representation": "inside"},
    "no characters": {"characters": False},
    "single tokens": {"max_region": 1},
    "long regions": {"max_region": 30},
    "rare words untrained": {"min_word_count": 14},
    "tuned": toy.TUNED,
    "neighbours": {"head": "neighbours"},
}
variants = pytest.mark.parametrize("changes", VARIANTS.values(), ids=VARIANTS)


@pytest.fixture(autouse=True)
def no_kernel_is_turned_down(caplog):
    yield
    assert not caplog.get_records("call")


def trainer(engine, job):
    """With biases that are not zero, so that they are tested too."""
    made, random = job.trainer(choose_engine(engine), "cpu"), np.random.default_rng(0)
    weights = get_weights(made.network)
    set_weights(made.network, {n: w + random.normal(0, 0.05, w.shape) for n, w in weights.items()})
    return made


def batches(made, count):
    epochs = (made.batches(epoch) for epoch in range(1, 99))
    return islice((batch for epoch in epochs for batch in epoch), count)


def lstm(weights, prefix, xs):
    h = c = np.zeros(len(weights[f"{prefix}/b0"]))
    for x in xs:
        i, f, a, o = (
            sum(
                weights[f"{prefix}/w{n}"] @ v + weights[f"{prefix}/b{n}"]
                for n, v in ((k, x), (k + 4, h))
            )
            for k in range(4)
        )
        c = c / (1 + np.exp(-f)) + np.tanh(a) / (1 + np.exp(-i))
        h = np.tanh(c) / (1 + np.exp(-o))
        yield h


def test_stock_computes_section_2():
    made = trainer("stock", toy.job())
    w, vocabulary, words = (
        get_weights(made.network),
        made.classifier.encoder.vocabulary,
        toy.FILLERS,
    )
    x = []
    for word in words:
        letters = w["characters/W"][vocabulary.spell(word)]
        *_, forward = lstm(w, "character_lstm/0", letters)
        *_, backward = lstm(w, "character_lstm/1", letters[::-1])
        x.append(np.hstack([w["words/W"][vocabulary.words.index(word)], forward, backward]))
    h = np.hstack([list(lstm(w, "lstm/0", x)), list(lstm(w, "lstm/1", x[::-1]))[::-1]])
    regions = [
        np.hstack([h[i], h[i : j + 1].mean(axis=0), h[j]])
        for i in range(len(words))
        for j in range(len(words))
        if i <= j and j - i < 4
    ]
    expected = np.maximum(regions, 0) @ w["output/W"].T + w["output/b"]
    assert_allclose(made.network(made.classifier.encoder.batch([words])).array, expected, atol=1e-5)


def assert_same_gradients(job):
    results = []
    for engine in ("stock", "fused"):
        made = trainer(engine, job)
        ((batch, targets),) = batches(made, 1)
        scores = made.network(batch, made.engine)
        loss = made.network.loss(batch, targets, made.engine)
        made.network.cleargrads()
        loss.backward()
        gradients = {name: parameter.grad for name, parameter in made.parameters.items()}
        results.append({"scores": scores.array, "loss": loss.array, **gradients})
    for name, expected in results[0].items():
        assert np.abs(expected).max() > 0, name
        assert_allclose(
            results[1][name], expected, atol=2e-5 * np.abs(expected).max(), err_msg=name
        )


@variants
def test_fused_has_the_scores_and_every_gradient_of_stock(changes):
    assert_same_gradients(toy.job(**changes))


@pytest.mark.parametrize("seed", range(6))
def test_fused_equals_stock_at_any_size(seed):
    random = np.random.default_rng(seed)
    sizes = ("character_size", "character_units", "lstm_units", "max_region", "batch_size")
    changes = {name: int(random.integers(2, 40)) for name in sizes}
    job = toy.job(**changes, hidden_units=seed % 2 * int(random.integers(1, 70)))
    many_types = [
        Example(e.words, tuple((a, b, f"t{random.integers(3 * seed + 1)}") for a, b, _ in e.spans))
        for e in job.data.train
    ]
    assert_same_gradients(replace(job, data=replace(job.data, train=many_types)))


@variants
def test_fused_has_the_weights_of_stock_after_20_steps(changes):
    job = toy.job(**changes, learning_rate=0.001)
    stock, fused = trainer("stock", job), trainer("fused", job)
    before = get_weights(stock.network)
    for batch, targets in batches(stock, 20):
        stock.step(batch, targets)
        fused.step(batch, targets)
    for name, expected in get_weights(stock.network).items():
        assert np.abs(expected - before[name]).max() > 1e-3
        assert_allclose(get_weights(fused.network)[name], expected, atol=5e-5, err_msg=name)


@pytest.mark.parametrize("engine", ["stock", "fused"])
@variants
def test_a_sentences_scores_do_not_depend_on_its_batch(engine, changes):
    classifier = trainer(engine, toy.job(**changes)).classifier
    sentences = [e.words for e in toy.examples(5, 7)] + [("Myc",), ("unseen", "Ω", "x" * 300)]
    alone = [classifier.probabilities(classifier.encoder.batch([words])) for words in sentences]
    together = classifier.probabilities(classifier.encoder.batch(sentences))
    assert_allclose(together, np.vstack(alone), atol=1e-6)


@pytest.mark.parametrize("changes", [{}, toy.TUNED])
def test_one_thread_and_two_give_the_same_bits(changes):
    weights = []
    for threads in (1, 2):
        made = trainer("fused", toy.job(**changes))
        with made.engine.threads(threads):
            toy.train_epoch(made)
        weights.append(get_weights(made.network))
    np.testing.assert_equal(*weights)
