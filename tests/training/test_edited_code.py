"""An edit that changes what training computes gives another model. Any other edit does not."""

from dataclasses import replace

import numpy as np
import pytest

from deepexhaustive import Error, Tagger, fit
from deepexhaustive.devices.backend import choose_engine
from deepexhaustive.fit import Trainer
from deepexhaustive.framework import F, chainer
from deepexhaustive.model import encoder as lstm
from deepexhaustive.model import heads, network, targets, vocabulary
from deepexhaustive.model.heads import hidden
from deepexhaustive.model.heads.hidden import HiddenHead
from deepexhaustive.model.network import ExhaustiveModel
from deepexhaustive.predict import Classifier
from deepexhaustive.runs.probe import Probe
from deepexhaustive.runs.run import RunFolder
from tests import toy


def job():
    return toy.job(**toy.TUNED, epochs=1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unedited")
    toy.train(job(), folder)
    return folder


def differences(folder):
    return RunFolder(folder).differences(job(), Probe(job(), choose_engine("fused")))


def optimiser_edit(change):
    def edit(make):
        def edited(model):
            change(optimiser := make(model))
            return optimiser

        return edited

    return fit, "make_optimiser", edit


def late_decay(set_rates):
    def edited(self, model, step, decay):
        model.head.output.W.update_rule.hyperparam.alpha = 0.0 if step > 500 else 0.001 * decay

    return edited


# Each is what holds a name, the name, and a function from the old value to the new.
SCORING_EDITS = {
    "the head": (HiddenHead, "forward", lambda f: lambda *a: 1.05 * f(*a)),
    "a helper of the head": (hidden, "shifted", lambda f: lambda x, k: f(x, min(k, 2))),
    "the encoder": (ExhaustiveModel, "encode_sentences", lambda f: lambda *a: F.tanh(f(*a))),
    "the look-up of words": (
        vocabulary.Vocabulary,
        "find",
        lambda f: lambda self, some, vectors: f(self, [w[:3] for w in some], vectors),
    ),
    "the spelling": (vocabulary, "MAX_SPELLING", lambda _: 2),
}
TRAINING_EDITS = {
    "dropout in the head": (HiddenHead, "forward", lambda f: lambda *a: F.dropout(f(*a), 0.1)),
    "the loss": (network, "cross_entropy", lambda f: lambda s, t, n: f(s, t * (1 + t), n)),
    "a loss that diverges": (network, "cross_entropy", lambda f: lambda *a: f(*a) * np.nan),
    "weight decay": optimiser_edit(lambda o: o.add_hook(chainer.optimizer_hooks.WeightDecay(1e-5))),
    "Adam's second moment": optimiser_edit(lambda o: setattr(o, "beta2", 0.98)),
    "Adam's epsilon": optimiser_edit(lambda o: setattr(o, "eps", 1e-6)),
    "no clipping": optimiser_edit(lambda o: o.remove_hook("GradientClipping")),
    "a late schedule": (lstm.Encoder, "set_rates", late_decay),
    "the dropout": (lstm, "sample_dropout", lambda f: lambda *a: (f(*a)[0], 1.0)),
    "the smoothing": (targets, "_ONE_BOUNDARY_MOVED", lambda moves: moves[:2]),
    "the vocabulary": (
        vocabulary.Vocabulary,
        "extended",
        lambda f: lambda self, sentences, count: f(self, sentences, count + 2),
    ),
    "the first weights": (lstm, "sample_weights", lambda f: lambda model, seed: f(model, seed + 1)),
    "the prediction": (Classifier, "probabilities", lambda f: lambda *a: f(*a) ** 1.1),
    "the averaging": (fit, "AVERAGE_EVERY", lambda _: 7000),
    "the best epoch": (Trainer, "best_epoch", lambda _: property(lambda self: len(self.history))),
}


def apply(monkeypatch, owner, name, edit):
    monkeypatch.setattr(owner, name, edit(getattr(owner, name)))


@pytest.mark.parametrize("edit", SCORING_EDITS)
def test_other_scores_refuse_the_run_and_its_model(folder, monkeypatch, edit):
    apply(monkeypatch, *SCORING_EDITS[edit])
    assert differences(folder) == ["model or training code"]
    with pytest.raises(Error, match="computes other scores"):
        Tagger.load(folder)


@pytest.mark.parametrize("edit", TRAINING_EDITS)
def test_other_training_refuses_the_run_but_its_model_opens(folder, monkeypatch, edit):
    apply(monkeypatch, *TRAINING_EDITS[edit])
    assert differences(folder) == ["model or training code"]
    assert Tagger.load(folder).types == ("DNA", "protein")


def test_a_new_head_a_refactoring_and_a_release_are_no_edits(folder, monkeypatch, caplog):
    def running_sums(x, count):
        return [sum(hidden.shifted(x, k) for k in range(n + 1)) for n in range(count)]

    monkeypatch.setitem(heads.HEADS, "mine", HiddenHead)
    monkeypatch.setattr(hidden, "running_sums", running_sums)
    monkeypatch.setattr("deepexhaustive.runs.job.__version__", "99")
    assert toy.train(job(), folder).environment["deepexhaustive"] != "99"
    assert Tagger.load(folder).types
    assert not caplog.messages


def test_an_edited_default_is_named_though_the_key_stays(folder):
    edited = job()
    edited.facts["lstm_dropout"] = 0.3  # as if the default, and so the key's base, had moved too
    code = Probe(job(), choose_engine("fused"))
    assert RunFolder(folder).differences(edited, code) == ["lstm_dropout (0.2, not 0.3)"]


def test_a_model_of_edited_code_is_refused_once_the_edit_is_undone(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        apply(patch, *SCORING_EDITS["the head"])
        assert toy.train(job(), tmp_path).environment["code"] == "edited"
        assert Tagger.load(tmp_path).types
    with pytest.raises(Error, match="computes other scores"):
        Tagger.load(tmp_path)


def test_a_refused_run_says_what_differs(folder):
    other = replace(job().changed(patience=9), seed=2, language="de")
    other = replace(other, data=replace(other.data, dev=other.data.test))
    with pytest.raises(Error, match=r"patience \(20, not 9\), data, seed .*, language \(en, not"):
        toy.train(other, folder)
