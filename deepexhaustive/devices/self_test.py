"""Check that a small training step on a GPU matches plain Chainer's on the CPU."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from deepexhaustive.devices.backend import use_device
from deepexhaustive.framework import chainer
from deepexhaustive.kernels.engine import FusedEngine, close, head_agrees, loss_agrees
from deepexhaustive.model.encoder import Encoder
from deepexhaustive.model.engine import STOCK, Engine
from deepexhaustive.model.network import cross_entropy, make_optimiser
from deepexhaustive.model.targets import Targets
from deepexhaustive.model.weights import get_weights, parameters, seeded_chainer, to_host
from deepexhaustive.runtime.tensors import Arrays
from deepexhaustive.sample import WORDS, sample_encoder
from deepexhaustive.settings import Settings
from deepexhaustive.transformer.encoder import TransformerEncoder
from deepexhaustive.transformer.hub import locate
from deepexhaustive.transformer.sample import write_sample

TOLERANCE = 2e-3  # of an array's largest value
ZERO_GRADIENT = 1e-5  # below this, a gradient that should be zero is only rounding
SENTENCES = (WORDS[:7], WORDS[7:10], WORDS[10:11])
LABELS = 3
# The LSTM's gates fill several warps, and the gradients are large enough to be clipped.
PAPER = Settings(
    character_size=5, character_units=6, lstm_units=21, max_region=4, gradient_clip=0.5
)
HEADS = {"the paper's head": PAPER, "the hidden head": replace(PAPER, hidden_units=35)}


def lstm_difference(device: str) -> str | None:
    """What `device` computes differently from the CPU, or None if nothing."""
    for name, settings in HEADS.items():
        # The engine would quietly put Chainer's code in place of a kernel that is wrong only here.
        if not _kernels_agree(settings, device) and _kernels_agree(settings, "cpu"):
            return f"the kernel of {name} or of the loss differs from the CPU's"
        if part := _differing_part(sample_encoder(replace(settings, lstm_dropout=0.2)), device):
            return f"{part} differs from the CPU's, with {name}"
    return None


def transformer_difference(device: str) -> str | None:
    """As `lstm_difference`, with a transformer. It is fine-tuned, to cover the backward pass."""
    words = sample_encoder(replace(PAPER, transformer="sample", transformer_rate=0.001))
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        write_sample(Path(folder))
        part = _differing_part(TransformerEncoder.over(words, locate(Path(folder))), device)
    return part and f"{part} differs from the CPU's, with a transformer"


PARTS = {"lstm": lstm_difference, "transformer": transformer_difference}


def _differing_part(encoder: Encoder, device: str) -> str | None:
    expected, found = _step(encoder, STOCK, "cpu"), _step(encoder, FusedEngine(), device)
    for part, array in expected.items():
        both_zero = max(np.abs(array).max(), np.abs(found[part]).max()) < ZERO_GRADIENT
        if "gradient" in part and both_zero and np.isfinite(found[part]).all():
            continue
        if not close(found[part], array, TOLERANCE):
            return part
    return None


def _network(encoder: Encoder, device: str) -> chainer.Chain:
    with seeded_chainer(0):
        network = encoder.new_network(LABELS, 0, SENTENCES)
    network.to_device(use_device(device))
    return network


def _kernels_agree(settings: Settings, device: str) -> bool:
    with chainer.using_device(use_device(device)):
        model = _network(sample_encoder(settings), device)
        return head_agrees(model.head, model.output_width) and loss_agrees(
            cross_entropy, model.device
        )


def _step(encoder: Encoder, engine: Engine, device: str) -> Arrays:
    """The scores, loss, gradients and change of weights in one step, by name."""
    random = np.random.default_rng(0)
    # Chainer's own dropout, which an edited model may have, draws differently on each device.
    with chainer.using_device(use_device(device)), chainer.using_config("train", False):
        model = _network(encoder, device)
        batch = encoder.training_batches(SENTENCES, model)(np.arange(len(SENTENCES)), random)
        targets = random.dirichlet([0.3] * LABELS, batch.region_offsets[-1]).astype(np.float32)
        optimiser = make_optimiser(model)
        results = {"a score": model(batch, engine).array}
        loss = model.loss(batch, Targets(model.device.send(targets)), engine)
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
