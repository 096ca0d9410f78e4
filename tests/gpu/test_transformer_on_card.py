"""A transformer on a real GPU."""

import numpy as np
import pytest

from deepexhaustive.devices.backend import choose_engine
from deepexhaustive.framework import F, chainer
from deepexhaustive.model.weights import seeded_chainer, to_host
from deepexhaustive.transformer.bert import Transformer
from deepexhaustive.transformer.hub import locate
from deepexhaustive.transformer.operations import operations_of
from deepexhaustive.transformer.pieces import Splitter
from tests.transformer.tiny import write_transformer

pytestmark = pytest.mark.gpu


def fine_tune_once(pretrained, engine, device):
    """The states under dropout, and how far one step moves each parameter."""
    model, engine = Transformer(pretrained), choose_engine(engine)
    before = [parameter.array.copy() for parameter in model.params()]
    model.to_device(device)
    model.cleargrads()
    optimiser = chainer.optimizers.Adam(1, eps=0.1).setup(model)
    optimiser.add_hook(chainer.optimizer_hooks.GradientClipping(1))
    model.positions.update_rule.hyperparam.alpha = 5
    pieces = Splitter(pretrained).split([["the", "cats"], ["Paris", "sat"] * 20, ["on"]])
    with seeded_chainer(0), chainer.using_device(model.device):
        states = model(pieces, operations_of(engine), 2)
        slopes = np.random.default_rng(0).standard_normal(states.shape, np.float32)
        F.sum(states * model.device.send(slopes)).backward()
        engine.update(optimiser)
    moves = [to_host(p.array) - old for p, old in zip(model.params(), before, strict=True)]
    return [to_host(states.array), *moves]


@pytest.mark.parametrize("engine", ["stock", "fused"])
def test_states_and_a_step_of_fine_tuning_equal_the_cpus(card, tmp_path, engine):
    pretrained = locate(write_transformer(tmp_path, width=8))
    on_cpu = fine_tune_once(pretrained, "stock", "@numpy")
    on_card = fine_tune_once(pretrained, engine, card.replace("gpu", "@cupy"))
    for found, expected in zip(on_card, on_cpu, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-3 * abs(expected).max())
