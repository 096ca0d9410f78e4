"""all-MiniLM-L6-v2 from the hub, compared with what the `transformers` library computes with it."""

import os

import numpy as np
import pytest

from deepexhaustive.devices.backend import choose_engine
from deepexhaustive.framework import chainer
from deepexhaustive.transformer.bert import Transformer
from deepexhaustive.transformer.hub import HubUnreachable, locate
from deepexhaustive.transformer.operations import operations_of
from deepexhaustive.transformer.pieces import Splitter

NAME = "sentence-transformers/all-MiniLM-L6-v2"
SENTENCE = ["IL-2", "gene", "expression", "in", "Århus", "requires", "NF-κB", "."]
# From transformers 5.27.1: the pieces, and three columns of each word's mean in the last layer.
IDS = [6335, 1011, 1016, 4962, 3670, 1999, 12098, 9825, 5942, 1050, 2546, 1011, 1164, 2497, 1012]
COLUMNS, LARGEST = [0, 191, 383], 1.9861
STATES = [
    [-0.51677, 0.57575, -0.0525],
    [-0.21836, 0.38159, -0.93822],
    [-0.45617, 0.19544, 0.05954],
    [-0.4533, 0.59345, 0.55008],
    [-0.52435, 0.43361, 1.11345],
    [-0.72309, 1.36433, -0.23557],
    [-0.28809, 0.39305, 0.34157],
    [-0.10969, 0.54278, 0.45174],
]


@pytest.fixture(scope="module")
def pretrained():
    try:
        return locate(NAME)
    except HubUnreachable as error:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(error))


@pytest.mark.parametrize("engine", ["stock", "fused"])
def test_pieces_and_states_are_those_of_transformers(pretrained, engine):
    pieces = Splitter(pretrained).split([SENTENCE])
    assert pieces.ids.tolist() == [101, *IDS, 102]
    with chainer.using_config("train", False):
        states = Transformer(pretrained)(pieces, operations_of(choose_engine(engine)), 1).array
    np.testing.assert_allclose(states[:, COLUMNS], STATES, rtol=0, atol=1e-4 * LARGEST)
    assert abs(states).max() == pytest.approx(LARGEST, rel=1e-4)


def test_int16_changes_the_states_by_under_a_thousandth(pretrained):
    pieces, model = Splitter(pretrained).split([SENTENCE]), Transformer(pretrained)
    with chainer.using_config("train", False):
        exact, rounded = (
            model(pieces, operations_of(choose_engine("fused"), int16), 3).array
            for int16 in (False, True)
        )
    assert np.linalg.norm(rounded - exact) < 1e-3 * np.linalg.norm(exact)
