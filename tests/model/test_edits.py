"""What a researcher changes in the readable code takes effect on both engines."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from deepexhaustive import Error, Tagger
from deepexhaustive import fit as training
from deepexhaustive.devices import self_test
from deepexhaustive.devices.backend import choose_engine
from deepexhaustive.framework import F, L, chainer
from deepexhaustive.model import heads, network
from deepexhaustive.model.heads.grid import shifted
from deepexhaustive.model.heads.hidden import HiddenHead
from deepexhaustive.model.heads.paper import PaperHead
from deepexhaustive.model.weights import get_weights
from deepexhaustive.runs.headers import MODEL_NAME
from deepexhaustive.runs.saved_model import SavedModel
from tests import toy

ENGINES = ("stock", "fused")
each_engine = pytest.mark.parametrize("engine", ENGINES)


def epoch(engine, **changes):
    """The loss of an epoch, and the weights before and after it."""
    trainer = toy.job(learning_rate=0.005, **changes).trainer(choose_engine(engine), "cpu")
    before = get_weights(trainer.network)
    return toy.train_epoch(trainer).loss, before, get_weights(trainer.network)


def assert_changed_alike(unedited, **changes):
    (stock_loss, _, stock), (fused_loss, _, fused) = (epoch(e, **changes) for e in ENGINES)
    assert fused_loss == pytest.approx(stock_loss, rel=1e-4)
    assert stock_loss != pytest.approx(unedited, rel=1e-3)
    for name, weights in stock.items():
        assert_allclose(fused[name], weights, atol=2e-4, err_msg=name)


def only_gradient_doubled(y):
    return 2 * y - y.array


EDITS = {
    "a bias": lambda y: y + np.float32([0.5, 0, 0]),
    "dropout": lambda y: F.dropout(y, 0.3),
    "the widest regions": lambda y: y * np.float32([1, 1, 1, 0])[:, None],
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize(("head", "units"), [(PaperHead, 0), (HiddenHead, 9)])
def test_an_edited_head_runs_in_place_of_its_kernel(monkeypatch, caplog, head, units, edit):
    unedited, forward = epoch("fused", hidden_units=units)[0], head.forward
    assert not caplog.messages
    monkeypatch.setattr(head, "forward", lambda *arguments: EDITS[edit](forward(*arguments)))
    assert_changed_alike(unedited, hidden_units=units)
    (line,) = caplog.messages
    assert "head differs from its fused kernel" in line


def test_an_edit_that_only_changes_gradients_is_noticed(monkeypatch, caplog):
    forward = PaperHead.forward
    monkeypatch.setattr(PaperHead, "forward", lambda *a: only_gradient_doubled(forward(*a)))
    epoch("fused")
    assert "the paper head differs" in caplog.text


@each_engine
def test_a_parameter_that_starts_without_effect_is_trained(monkeypatch, engine):
    class WithWidths(PaperHead):
        def __init__(self, settings, inputs, labels):
            super().__init__(settings, inputs, labels)
            with self.init_scope():
                self.by_width = chainer.Parameter(0, (settings.max_region, labels))

        def forward(self, h, fits):
            return super().forward(h, fits) + self.by_width

    monkeypatch.setitem(heads.HEADS, "paper", WithWidths)
    _, before, after = epoch(engine)
    assert not before["head/by_width"].any()
    assert after["head/by_width"].all()


def test_an_edited_loss_runs_in_place_of_its_kernel(monkeypatch, caplog):
    unedited, loss = epoch("fused")[0], network.cross_entropy
    weights = np.float32([0.5, 1, 1])
    monkeypatch.setattr(network, "cross_entropy", lambda s, t, n: loss(s, t * weights, n))
    assert_changed_alike(unedited)
    assert caplog.messages == ["the loss differs from its fused kernel, so its Chainer code runs"]


@pytest.mark.parametrize(("link", "layers"), [(L.NStepBiLSTM, 2), (L.NStepBiGRU, 1)])
def test_another_recurrent_layer_runs_in_chainer(monkeypatch, link, layers):
    unedited = epoch("fused")[0]
    monkeypatch.setattr(
        network, "make_bilstm", lambda inputs, units: link(layers, inputs, units, 0)
    )
    assert_changed_alike(unedited)


def edit_optimiser(monkeypatch, edit):
    def make(model):
        optimiser = network.make_optimiser(model)
        return edit(optimiser, model) or optimiser

    monkeypatch.setattr(training, "make_optimiser", make)


OPTIMISER_EDITS = {
    "a hook": lambda o, m: o.add_hook(chainer.optimizer_hooks.WeightDecay(5)),
    "a hook on one parameter": lambda o, m: m.head.output.W.update_rule.add_hook(
        chainer.optimizer_hooks.WeightDecay(50)
    ),
    "AdamW": lambda o, m: setattr(o, "weight_decay_rate", 0.1),
    "a rate": lambda o, m: setattr(o, "alpha", 0.001),
    "a parameter's own rate": lambda o, m: setattr(m.words.W.update_rule.hyperparam, "alpha", 0.05),
    "freezing": lambda o, m: m.lstm.disable_update(),
    "momentum": lambda o, m: chainer.optimizers.MomentumSGD(0.001).setup(m),
}


@pytest.mark.parametrize("edit", OPTIMISER_EDITS)
def test_an_edited_optimiser_takes_effect(monkeypatch, edit):
    unedited = epoch("fused")[0]
    edit_optimiser(monkeypatch, OPTIMISER_EDITS[edit])
    assert_changed_alike(unedited)


@each_engine
def test_frozen_weights_stay_and_the_run_resumes(monkeypatch, tmp_path, engine):
    edit_optimiser(monkeypatch, lambda o, model: model.words.disable_update())
    first = get_weights(toy.job().trainer(choose_engine(engine), "cpu").network)
    for epochs in (1, 2):
        toy.train(toy.job(epochs=epochs), tmp_path, engine=engine)
    trained = SavedModel.load(tmp_path / MODEL_NAME).weights
    assert [name for name in first if (first[name] == trained[name]).all()] == ["words/W"]


class Homemade(chainer.Chain):
    """Chainer as people write it: an input size left open, dropout, and running statistics."""

    def __init__(self, settings, inputs, labels):
        super().__init__()
        with self.init_scope():
            self.norm = L.BatchNormalization(inputs, decay=0.5)
            self.output = L.Linear(None, labels)
            self.scale = chainer.Parameter(1.5, (labels,))

    def forward(self, h, fits):
        h = F.dropout(self.norm(h), 0.1)
        ends = [F.concat([h, shifted(h, k), h * 0 + k]) for k in range(fits.shape[1])]
        return F.stack([self.output(both) * self.scale for both in ends], axis=1)


@each_engine
def test_a_new_head_trains_saves_resumes_and_tags(monkeypatch, tmp_path, caplog, engine):
    monkeypatch.setitem(heads.HEADS, "homemade", Homemade)
    toy.train(toy.job(head="homemade", epochs=2), tmp_path / "resumed", engine=engine)
    for name in ("resumed", "unbroken"):
        toy.train(toy.job(head="homemade", epochs=8), tmp_path / name, engine=engine)
    files = [(tmp_path / name / MODEL_NAME).read_bytes() for name in ("resumed", "unbroken")]
    assert files[0] == files[1]
    assert "head/norm/avg_mean" in SavedModel.load(tmp_path / "resumed" / MODEL_NAME).weights
    for other in ENGINES:
        found = Tagger.load(tmp_path / "resumed", device="cpu", engine=other).tag("in Myc gene")
        assert [(m.text, m.type) for m in found] == [("Myc gene", "DNA"), ("Myc", "protein")]
    assert not caplog.messages

    monkeypatch.delitem(heads.HEADS, "homemade")
    with pytest.raises(Error, match="head must be one of"):
        Tagger.load(tmp_path / "resumed")


def test_a_checkpoint_of_other_code_names_the_cure(monkeypatch, tmp_path):
    toy.train(toy.job(epochs=1), tmp_path)
    monkeypatch.setitem(heads.HEADS, "paper", Homemade)
    with pytest.raises(Error, match=r"other model or training code.* --retrain"):
        toy.train(toy.job(epochs=2), tmp_path)
    assert len(toy.train(toy.job(epochs=2), tmp_path, retrain=True).history) == 2


@pytest.mark.parametrize("by", range(-5, 6))
def test_shifted_rows(by):
    x = np.arange(8, dtype=np.float32).reshape(4, 2) + 1
    expected = [x[i + by] if 0 <= i + by < 4 else [0, 0] for i in range(4)]
    np.testing.assert_equal(shifted(chainer.Variable(x), by).array, expected)


def test_a_link_hook_on_the_lstm_takes_effect(monkeypatch):
    class ZeroInputs(chainer.LinkHook):
        def forward_preprocess(self, call):
            call.args[-1][0].array *= 0

    def hooked(*sizes):
        return bilstm(*sizes).add_hook(ZeroInputs())

    unedited, bilstm = epoch("fused")[0], network.make_bilstm
    monkeypatch.setattr(network, "make_bilstm", hooked)
    assert_changed_alike(unedited)


def test_a_checkpoint_of_another_optimiser_names_the_cure(monkeypatch, tmp_path):
    toy.train(toy.job(epochs=1), tmp_path)
    monkeypatch.setattr(training, "make_optimiser", chainer.optimizers.MomentumSGD().setup)
    with pytest.raises(Error, match=r"other model or training code.* --retrain"):
        toy.train(toy.job(epochs=2), tmp_path)


def test_the_self_test_accepts_unsized_links_and_gradients_of_zero(monkeypatch):
    class Edited(PaperHead):
        def __init__(self, settings, inputs, labels):
            super().__init__(settings, inputs, labels)
            with self.init_scope():
                self.unsized = L.Linear(None, labels)
                self.shift = chainer.Parameter(0.5, (1,))  # the softmax ignores it

        def forward(self, h, fits):
            return super().forward(h, fits) + self.unsized(h)[:, None] + self.shift

    monkeypatch.setitem(heads.HEADS, "paper", Edited)
    assert self_test.lstm_difference("cpu") is None
