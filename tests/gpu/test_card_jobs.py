"""Pretraining, transformers, unannotated types and fine-tuning on a GPU, beside the CPU."""

from dataclasses import replace

import numpy as np
import pytest

from deepexhaustive import Tagger
from deepexhaustive.devices.backend import choose_engine
from deepexhaustive.documents import from_tokens
from deepexhaustive.framework import F
from deepexhaustive.model.network import ExhaustiveModel
from deepexhaustive.model.weights import to_host
from deepexhaustive.runs.pretraining import PretrainingJob, UnlabelledText
from deepexhaustive.runs.run import RunOptions, run
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.text.examples import Example
from deepexhaustive.transformer.encoder import TransformerEncoder
from deepexhaustive.transformer.hub import locate
from tests import toy
from tests.gpu.jobs import TRAIN, TUNED, assert_same, first_step, start, tiny_job
from tests.transformer.tiny import write_transformer

pytestmark = pytest.mark.gpu
each_engine = pytest.mark.parametrize("engine", ["stock", "fused"])
each_rate = pytest.mark.parametrize("rate", [0, 0.001], ids=["frozen", "fine-tuned"])
LEARNED = {"learning_rate": 0.05, "min_epoch_steps": 60, "epochs": 1}
TEXT = "The IL2 gene is active in T cells"
MENTIONS = {("IL2", "protein"), ("IL2 gene", "DNA"), ("T cells", "cell_type")}


def train(job, folder, device):
    return run(job, folder, RunOptions(device, show_progress=False))


def tagged(folder, device):
    return {(m.text, m.type) for m in Tagger.load(folder, device=device).tag(TEXT)}


def with_sentences(job, examples):
    return replace(job, data=replace(job.data, train=examples, dev=examples))


def pretraining_job():
    documents = [from_tokens("", [(example.words, ()) for example in TRAIN])]
    return PretrainingJob(
        UnlabelledText.from_documents(documents, "en", passes=6), tiny_job().encoder
    )


def transformer_job(folder, **changes):
    write_transformer(folder, words=[word for example in TRAIN for word in example.words], width=8)
    job = tiny_job(transformer=str(folder), **changes)
    return replace(job, encoder=TransformerEncoder.over(job.encoder, locate(folder)))


@each_engine
def test_a_step_of_pretraining_equals_the_cpus(card, engine):
    def step(engine, device):
        pretrainer = pretraining_job().trainer(choose_engine(engine), device)
        return {"loss": to_host(pretrainer.step(*next(pretrainer.batches(1))))} | {
            name: to_host(p.update_rule.state["m"]) for name, p in pretrainer.parameters.items()
        }

    assert_same(step(engine, card), step("stock", "cpu"))


def test_a_pretrained_encoder_equals_the_cpus(card, tmp_path):
    for device in (card, "cpu"):
        train(pretraining_job(), tmp_path / device, device)
    found, expected = (SavedModel.load(tmp_path / d / "model.safetensors") for d in (card, "cpu"))
    assert found.about.loss == pytest.approx(expected.about.loss, rel=1e-3)
    assert_same(found.weights, expected.weights, tolerance=1e-2)


@each_engine
@each_rate
def test_a_step_over_a_transformer_equals_the_cpus(card, engine, rate, tmp_path):
    job = transformer_job(tmp_path, transformer_rate=rate, **TUNED)
    found = first_step(job, engine, card)
    assert any(name.startswith("transformer/") for name in found) == bool(rate)
    assert_same(found, first_step(job, "stock", "cpu"), tolerance=1e-3)


def test_a_frozen_transformer_moves_with_its_network(card, tmp_path):
    network = start(transformer_job(tmp_path), "fused", card)[0].network
    assert {parameter.device.name for parameter in network.frozen.params()} == {"@cupy:0"}


@each_rate
def test_a_model_over_a_transformer_trains_and_tags_on_both_devices(card, rate, tmp_path):
    job = transformer_job(tmp_path / "bert", transformer_rate=rate, **LEARNED)
    assert train(job, tmp_path / "model", card).environment["device"] == card
    assert tagged(tmp_path / "model", card) == tagged(tmp_path / "model", "cpu") == MENTIONS


@each_engine
def test_a_step_with_unannotated_types_equals_the_cpus(card, engine):
    partly = Example(TRAIN[1].words, TRAIN[1].spans[:1], unannotated=frozenset({"protein", "DNA"}))
    job = with_sentences(tiny_job(**TUNED), [TRAIN[0], partly])
    assert start(job, engine, card)[2].unannotated.any()
    assert_same(first_step(job, engine, card), first_step(job, "stock", "cpu"))


def test_fine_tuning_keeps_the_old_types(card, tmp_path):
    train(tiny_job(**LEARNED), tmp_path / "old", "cpu")
    old = SavedModel.load(tmp_path / "old" / "model.safetensors")
    new = Example(TRAIN[0].words, ((4, 5, "state"),), unannotated=frozenset(old.labels.types))
    job = with_sentences(replace(tiny_job(**LEARNED), encoder=old.encoder, initial=old), [new])
    assert_same(first_step(job, "fused", card), first_step(job, "stock", "cpu"), tolerance=1e-3)
    train(job, tmp_path / "new", card)
    assert tagged(tmp_path / "new", card) == MENTIONS | {("active", "state")}


def test_the_seed_fixes_chainers_dropout_in_an_edited_model(card, monkeypatch):
    pytest.importorskip("cupy_backends.cuda.libs.curand", exc_type=ImportError)
    unedited, masks = ExhaustiveModel.represent_words, []

    def represent_words(*arguments):
        x = F.dropout(unedited(*arguments))
        masks.append(to_host(x.array) == 0)
        return x

    def first_mask(trainer):
        masks.clear()
        toy.train_epoch(trainer)
        return masks[0]

    monkeypatch.setattr(ExhaustiveModel, "represent_words", represent_words)
    job = with_sentences(tiny_job(), TRAIN[:1])
    unbroken, again, resumed = (start(job, "fused", card)[0] for _ in range(3))
    first = first_mask(unbroken)
    resumed.restore(*unbroken.state())
    second = first_mask(unbroken)
    assert np.array_equal(first, first_mask(again)) and not np.array_equal(first, second)
    assert np.array_equal(second, first_mask(resumed))
