import numpy as np

from deepexhaustive.devices.backend import choose_engine
from deepexhaustive.model.encoder import Encoder
from deepexhaustive.text.examples import Example
from tests import toy


def classifier(epochs):
    trainer = toy.job().trainer(choose_engine("fused"), "cpu")
    for _ in range(epochs):
        toy.train_epoch(trainer)
    return trainer.classifier


def test_predictions_keep_the_gold_regions_and_the_probable_ones(monkeypatch):
    monkeypatch.setattr(Encoder, "batch_tokens", 20)
    model = classifier(6)
    examples = [*toy.examples(9, 3), Example(("the",) * 6, ((0, 5, "DNA"), (1, 4, "DNA")))]
    batch = model.encoder.batch([example.words for example in examples])
    probabilities = model.probabilities(batch)
    probable = batch.locate(np.flatnonzero(probabilities[:, 0] < 0.95)).tolist()
    assert [9, 1, 4] not in probable

    predictions = model.predict(examples)
    gold = {span[:3] for span in predictions.gold}
    assert (9, 0, 5) in gold
    expected = sorted({*map(tuple, probable)} | gold - {(9, 0, 5)})
    assert list(map(tuple, predictions.regions.tolist())) == expected
    kept = probabilities[batch.number(predictions.regions)]
    np.testing.assert_allclose(predictions.probabilities, kept, atol=1e-4)


def test_windows_over_a_long_sentence_give_each_region_once(monkeypatch):
    model, words = classifier(1), [word for e in toy.examples(60) for word in e.words]
    whole = model.candidates([["a"], words], [0, 1], above=-1)
    monkeypatch.setattr(Encoder, "window", 70)
    regions, probabilities = model.candidates([["a"], words], [0, 1], above=-1)
    np.testing.assert_array_equal(regions, whole[0])
    np.testing.assert_allclose(probabilities, whole[1], atol=1e-3)
