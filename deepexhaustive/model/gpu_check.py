"""Hold a small training step of the fused engine on a card to plain Chainer on the CPU."""

from dataclasses import replace

import numpy as np

from deepexhaustive.framework import chainer
from deepexhaustive.model.batches import Batch, DropoutMask, make_batch
from deepexhaustive.model.engines import chainer_device
from deepexhaustive.model.fused.agreement import close, head_agrees, loss_agrees
from deepexhaustive.model.fused.engine import FusedEngine
from deepexhaustive.model.network import ExhaustiveModel, cross_entropy, make_optimiser
from deepexhaustive.model.operations import STOCK, Engine
from deepexhaustive.model.vocabulary import Vocabulary
from deepexhaustive.model.weights import (
    draw_weights,
    get_weights,
    parameters,
    seeded_chainer,
    to_host,
)
from deepexhaustive.runtime.tensors import Arrays
from deepexhaustive.settings import Settings
from deepexhaustive.vectors.table import Vectors

TOLERANCE = 2e-3  # of an array's largest value
ZERO_GRADIENT = 1e-5  # below this, a gradient that should be zero is only rounding
SENTENCES = (("The", "IL2", "gene", "in", "the", "T", "cells"), ("T", "cells", "bind"), ("IL2",))
VOCABULARY = Vocabulary(("IL2", "T", "cells", "the"), "2ILTbcdeghilnst", ("DNA", "protein"))
WORD_SIZE = 12
# The LSTM's gates fill several warps, and the gradients are large enough to be clipped.
PAPER = Settings(
    character_size=5, character_units=6, lstm_units=21, max_region=4, gradient_clip=0.5
)
HEADS = {"the paper's head": PAPER, "the hidden head": replace(PAPER, hidden_units=35)}


def first_difference(device: str) -> str | None:
    """What `device` computes differently from the CPU, or None if nothing."""
    for name, settings in HEADS.items():
        # The engine would quietly put Chainer's code in place of a kernel that is wrong only here.
        if not _kernels_agree(settings, device) and _kernels_agree(settings, "cpu"):
            return f"the kernel of {name} or of the loss differs from the CPU's"
        expected, found = _step(settings, STOCK, "cpu"), _step(settings, FusedEngine(), device)
        for part, array in expected.items():
            both_zero = max(np.abs(array).max(), np.abs(found[part]).max()) < ZERO_GRADIENT
            if "gradient" in part and both_zero and np.isfinite(found[part]).all():
                continue
            if not close(found[part], array, TOLERANCE):
                return f"{part} differs from the CPU's, with {name}"
    return None


def _batch(settings: Settings) -> Batch:
    values = np.random.default_rng(0).standard_normal((1, WORD_SIZE), np.float32)
    vectors = Vectors(["gene"], values, np.ones(1, np.float32), "", "")
    return make_batch(SENTENCES, VOCABULARY, vectors, settings.max_region)


def _model(settings: Settings, device: str) -> ExhaustiveModel:
    with seeded_chainer(0):
        model = ExhaustiveModel(settings, VOCABULARY, WORD_SIZE)
        draw_weights(model, None, seed=0)
        if any(parameter.array is None for parameter in model.params()):
            model(_batch(settings))  # a link that was given no input size makes its parameters
    model.to_device(chainer_device(device))
    return model


def _kernels_agree(settings: Settings, device: str) -> bool:
    with chainer.using_device(chainer_device(device)):
        model = _model(settings, device)
        inputs = 2 * settings.lstm_units
        return head_agrees(model.head, inputs) and loss_agrees(cross_entropy, model.device)


def _step(settings: Settings, engine: Engine, device: str) -> Arrays:
    """The scores, loss, gradients and change of weights in one step, by name."""
    random = np.random.default_rng(0)
    batch = _batch(settings)
    kept = random.random((len(batch.sentences.items), 2 * settings.lstm_units)) < 0.8
    batch = replace(batch, lstm_mask=DropoutMask(np.packbits(kept), kept.shape, 1.25))
    targets = random.dirichlet([0.3] * 3, batch.region_offsets[-1]).astype(np.float32)

    # Chainer's own dropout, which an edited model may have, draws differently on each device.
    with chainer.using_device(chainer_device(device)), chainer.using_config("train", False):
        model = _model(settings, device)
        optimiser = make_optimiser(model)
        results = {"a score": model(batch, engine).array}
        loss = model.loss(batch, model.device.send(targets), engine)
        model.cleargrads()
        loss.backward()
        results["the loss"] = loss.array
        for name, parameter in parameters(model).items():
            if parameter.grad is not None:
                results[f"the gradient of {name}"] = parameter.grad.copy()
            # Adam would magnify the rounding in a gradient near zero, so both get the same.
            drawn = random.standard_normal(parameter.shape, np.float32)
            parameter.grad = model.device.send(np.asarray(drawn))
        before = get_weights(model)
        engine.update(optimiser)
        for name, after in get_weights(model).items():
            results[f"the update of {name}"] = after - before[name]
        for name, parameter in parameters(model).items():
            for key, state in (parameter.update_rule.state or {}).items():
                results[f"the optimiser's {key} for {name}"] = state
        return {name: to_host(array) for name, array in results.items()}
