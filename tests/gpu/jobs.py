"""Tiny trainings, and their comparison between devices."""

import numpy as np
import pytest

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.devices.backend import choose_engine, use_device
from deepexhaustive.framework import chainer
from deepexhaustive.model.encoder import Encoder
from deepexhaustive.model.vectors import Vectors
from deepexhaustive.model.weights import get_weights, seeded_chainer, set_weights, to_host
from deepexhaustive.recipes import load_recipe
from deepexhaustive.runs.job import Job
from deepexhaustive.text.examples import Example

TRAIN = [
    Example(
        ("The", "IL2", "gene", "is", "active", "in", "T", "cells"),
        ((1, 2, "protein"), (1, 3, "DNA"), (6, 8, "cell_type")),
    ),
    Example(("T", "cells", "make", "IL2"), ((0, 2, "cell_type"), (3, 4, "protein"))),
    Example(("Methods",)),
]
DEV = [*TRAIN, Example(("unseen", "β", "here"))]
TUNED = {
    "hidden_units": 6,
    "input_dropout": 0.2,
    "lstm_dropout": 0.2,
    "word_dropout": 0.2,
    "boundary_smoothing": 0.1,
    "averaged_steps": 20,
}
VARIANTS = {
    "both": {},
    "boundary": {"representation": "boundary"},
    "inside": {"representation": "inside"},
    "no characters": {"characters": False},
    "tuned": TUNED,
    "neighbours": {"head": "neighbours"},
}
each_variant = pytest.mark.parametrize("changes", VARIANTS.values(), ids=VARIANTS)


def tiny_job(**changes):
    sizes = {"character_size": 3, "character_units": 4, "lstm_units": 9, "max_region": 4}
    settings = load_recipe("paper", **(sizes | changes)).settings
    words = ["gene", "cells", "T", "IL2", "unseen"]
    values = np.random.default_rng(0).standard_normal((len(words), 5), np.float32)
    vectors = Vectors(words, values, np.ones(len(words), np.float32), "tiny#0", "")
    return Job(Corpus("tiny", "alphanumeric", TRAIN, DEV, []), Encoder(settings, vectors))


def start(job, engine, device):
    """A trainer, with its first batch and targets."""
    trainer = job.trainer(choose_engine(engine), device)
    return trainer, *next(trainer.batches(1))


def first_step(job, engine, device):
    """The scores, loss, clipped gradients and probabilities of a model with no zero weights."""
    with chainer.using_device(use_device(device)), seeded_chainer(0):
        trainer, batch, targets = start(job, engine, device)
        random, weights = np.random.default_rng(0), get_weights(trainer.network)
        for w in weights.values():
            w += random.standard_normal(w.shape, np.float32) / 10
        set_weights(trainer.network, weights)
        classifier = trainer.classifier
        results = {
            "unseen words": classifier.probabilities(
                classifier.encoder.batch([e.words for e in DEV])
            ),
            "one word": classifier.probabilities(classifier.encoder.batch([["T"]])),
            "scores": trainer.network(batch, trainer.engine).array,
            "loss": trainer.step(batch, targets),
        }
        # After one step, Adam's mean is a tenth of the clipped gradient.
        results |= {name: p.update_rule.state["m"] for name, p in trainer.parameters.items()}
        return {name: to_host(array) for name, array in results.items()}


def assert_same(found, expected, tolerance=1e-4):
    assert found.keys() == expected.keys()
    for name, array in expected.items():
        limit = tolerance * np.abs(array).max()
        np.testing.assert_allclose(found[name], array, 0, limit, equal_nan=False, err_msg=name)
