import json
import logging
import math
from dataclasses import replace

import numpy as np
import pytest

from deepexhaustive import Document, Error, Tagger, train, write
from deepexhaustive.devices.backend import choose_engine
from deepexhaustive.documents import from_tokens
from deepexhaustive.fit import fit
from deepexhaustive.model.weights import get_weights, parameters
from deepexhaustive.runs import pretraining
from deepexhaustive.runs.headers import BUNDLED_ENCODER, CHECKPOINT_NAME, MODEL_NAME
from deepexhaustive.runs.pretraining import Pretrainer, PretrainingJob, UnlabelledText
from deepexhaustive.runs.run import RunOptions, run
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.runtime.files import file_digest
from deepexhaustive.runtime.locks import sole_writer
from tests import toy

SMALL = ("--set", "lstm_units=16", "--set", "hidden_units=8", "--set", "min_epoch_steps=5")


@pytest.fixture(autouse=True)
def short_rounds(monkeypatch):
    monkeypatch.setattr(pretraining, "STEPS_IN_A_ROUND", 4)
    monkeypatch.setattr(pretraining, "BATCH_SENTENCES", 8)
    monkeypatch.setattr(pretraining, "TRAINED_WORDS", 5)


def job(documents=None, passes=2, seed=1, **changes):
    unlabelled = UnlabelledText.from_documents(documents or toy.documents(44), "en", passes)
    return PretrainingJob(unlabelled, toy.job(**changes).encoder, seed)


def pretrain(job, folder, **options):
    run(job, folder, RunOptions("cpu", **options))


def sentences(*lines):
    return [from_tokens(str(k), [(line.split(), [])]) for k, line in enumerate(lines)]


def trainer(job, engine="fused"):
    return job.trainer(choose_engine(engine))


def weights(folder):
    return SavedModel.load(folder / MODEL_NAME).weights


def test_text_is_split_and_a_long_sentence_is_cut(monkeypatch):
    monkeypatch.setattr(pretraining, "LONGEST_SENTENCE", 4)
    documents = [Document("a", "Myc binds. Ras blocks the Myc gene."), Document("b", "Title")]
    unlabelled = UnlabelledText.from_documents(documents, "en")
    assert unlabelled.select(range(len(unlabelled))) == [
        ["Myc", "binds", "."],
        ["Ras", "blocks", "the", "Myc"],
        ["gene", "."],
    ]
    assert unlabelled.commonest(2, 1) == ("Myc", ".")


def test_too_little_and_too_much_text_are_refused(monkeypatch):
    with pytest.raises(Error, match="no sentence of two or more tokens"):
        job(sentences("Title"))
    monkeypatch.setattr(pretraining, "MAX_TOKENS", 5)
    with pytest.raises(Error, match="more than 5 tokens"):
        job(sentences("a b c", "a b c"))


def test_a_pass_reads_each_sentence_once():
    lines = [" ".join(["a"] * length) for length in range(2, 23)]
    running = trainer(job(sentences(*lines)))
    lengths = [np.diff(running.batch_of(step)[0].sentences.offsets) for step in range(6)]
    first, second = np.concatenate(lengths[:3]), np.concatenate(lengths[3:])
    assert sorted(first) == sorted(second) == list(range(2, 23))
    assert list(first) != list(second)


def test_a_guess_sees_only_the_words_on_its_own_side():
    def guesses(line):
        model = running.network
        batch = running.encoder.batch([line.split()])
        scores, right = model.guess(batch, running.engine)
        words = list(dict.fromkeys(line.split()))
        return scores.array[:, np.argsort(words)], [words[k] for k in right]

    running = trainer(job())
    scores, right = guesses("the Myc gene binds Ras")
    assert right == ["Myc", "gene", "binds", "Ras", "the", "Myc", "gene", "binds"]
    swapped, _ = guesses("the Myc binds gene Ras")
    same = np.isclose(scores, swapped, atol=1e-6).all(axis=1)
    assert list(same) == [True, True, False, False, False, False, False, True]


@pytest.mark.parametrize("characters", [True, False])
def test_both_engines_give_the_same_gradients(characters, caplog):
    gradients = []
    for engine in ("fused", "stock"):
        running = trainer(job(characters=characters), engine)
        running.network.cleargrads()
        running.network.loss(*running.batch_of(0), running.engine).backward()
        gradients.append({name: p.grad for name, p in parameters(running.network).items()})
    for name, gradient in gradients[0].items():
        assert np.abs(gradient).max() > 0, name
        np.testing.assert_allclose(gradient, gradients[1][name], atol=1e-5, err_msg=name)
    assert not caplog.records


def test_it_learns_the_order_of_words():
    repeated = job(sentences(*["the Myc gene binds Ras"] * 8), passes=60)
    fit(running := trainer(repeated), repeated.epochs)
    losses = [epoch.loss for epoch in running.history]
    assert losses[0] > 0.5 * math.log(5)
    assert losses[-1] < 0.1


def test_a_killed_run_ends_like_an_unbroken_one(tmp_path, monkeypatch, caplog):
    pretrain(job(), tmp_path / "whole")
    step = Pretrainer.step

    def die_in_the_third_round(self, *batch):
        if self.optimiser.t == 9:
            raise KeyboardInterrupt
        return step(self, *batch)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Pretrainer, "step", die_in_the_third_round)
        pretrain(job(), tmp_path / "broken")
    with pytest.raises(Error, match="unfinished"):
        Tagger.load(tmp_path / "broken")
    with pytest.raises(Error, match="other seed"):
        pretrain(job(seed=2), tmp_path / "broken")
    with caplog.at_level(logging.INFO, "deepexhaustive"):
        pretrain(job(), tmp_path / "broken")
    assert "resuming after step 8" in caplog.text
    np.testing.assert_equal(weights(tmp_path / "broken"), weights(tmp_path / "whole"))
    assert not (tmp_path / "broken" / CHECKPOINT_NAME).exists()


@pytest.mark.parametrize(
    "other", [{"seed": 2}, {"passes": 1}, {"lstm_units": 8}, {"documents": toy.documents(9)}]
)
def test_a_finished_encoder_is_reused_and_never_replaced_unasked(tmp_path, other):
    pretrain(job(), tmp_path)
    written = (tmp_path / MODEL_NAME).stat().st_mtime_ns
    pretrain(job(), tmp_path)
    with pytest.raises(Error, match="replace it with --retrain"):
        pretrain(job(**other), tmp_path)
    assert (tmp_path / MODEL_NAME).stat().st_mtime_ns == written
    pretrain(job(**other), tmp_path, retrain=True)
    assert SavedModel.load(tmp_path / MODEL_NAME).about.key == job(**other).key


def test_a_folder_has_one_writer(tmp_path):
    with sole_writer(tmp_path, "training"), pytest.raises(Error, match="another process"):
        pretrain(job(), tmp_path)


def test_a_tagger_starts_from_every_weight_of_the_encoder(tmp_path):
    pretrain(job(), tmp_path)
    encoder, plain = SavedModel.load(tmp_path / MODEL_NAME), toy.job()
    started = replace(plain, encoder=encoder.encoder, initial=encoder)
    first = get_weights(trainer(started).network)
    assert first.keys() - encoder.weights.keys() == {"output/W", "output/b"}
    for name, pretrained in encoder.weights.items():
        np.testing.assert_array_equal(first[name][: len(pretrained)], pretrained)
    assert started.key != plain.key


def test_the_commands_lead_from_text_to_a_tagger(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(toy.documents(20), "train.conll")
    raw = "\n".join(document.text for document in toy.documents(30, 3))
    options = ("--from", "lines", "--out", "encoder", "--vectors", "none", *SMALL)
    made = cli("pretrain", "-", *options, input=raw)
    assert made.stdout == f"encoder/{MODEL_NAME}\n"
    assert "step 4 of 4  loss" in made.stderr
    assert json.loads(cli("info", "encoder", "--json").stdout)["text"]["sentences"] == 30

    for command in (("tag",), ("tag", "train.conll", "--out", "x"), ("evaluate", "train.conll")):
        refused = cli(*command, "--model", "encoder", input="Myc")
        assert refused.exit_code == 1
        assert "is an encoder, which knows no types" in refused.stderr
    assert cli("train", "train.conll", "--init", "encoder", "--out", "m", "--epochs", 1).stdout
    assert Tagger.load("m").types == ("DNA", "protein")


def test_the_pretrained_recipe_starts_from_the_bundled_encoder(tmp_path):
    still = {"learning_rate": 0, "min_epoch_steps": 0, "epochs": 1}
    train(toy.documents(20), tmp_path, recipe="pretrained", settings=still, device="cpu")
    encoder = SavedModel.load(BUNDLED_ENCODER)
    for name in ("lstm/0/w0", "character_lstm/1/w7"):
        np.testing.assert_array_equal(weights(tmp_path)[name], encoder.weights[name])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"settings": {"lstm_units": 8}}, "lstm_units=256, not 8"),
        ({"settings": {"characters": False}}, "characters=True, not False"),
        ({"vectors": "medline"}, "the vectors medline-subwords#.*, not medline#"),
    ],
)
def test_a_recipes_encoder_fixes_the_vectors_and_sizes(tmp_path, change, cause):
    with pytest.raises(Error, match=f"{cause}.*such as tuned"):
        train(toy.documents(20), tmp_path / "model", recipe="pretrained", **change)
    assert not (tmp_path / "model").exists()


def test_the_bundled_encoder_stays_as_stored_runs_name_it():
    assert file_digest(BUNDLED_ENCODER).startswith("32a17a00e127f2d6")


def test_a_rare_word_is_in_neither_the_encoder_nor_a_tagger_from_it(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pretraining, "TRAINED_WORDS", 1000)
    write([*toy.documents(40), *sentences("the Quillfeather 77120 gene")], "notes.conll")
    cli("pretrain", "notes.conll", "--out", "encoder", "--vectors", "none", *SMALL)
    cli("train", "notes.conll", "--init", "encoder", "--out", "tagger", "--epochs", 1)
    for name in ("encoder", "tagger"):
        stored = (tmp_path / name / MODEL_NAME).read_bytes()
        assert [word in stored for word in (b'"gene"', b"Quillfeather", b"77120")] == [1, 0, 0]


def test_an_earlier_encoder_that_holds_rare_words_is_not_reused(tmp_path, monkeypatch):
    private = job(sentences("a b a b", "a Zzyzx b"), min_word_count=2)
    with monkeypatch.context() as earlier:
        earlier.setattr(PretrainingJob, "_trained_words", lambda job: tuple(job.data.words))
        pretrain(private, tmp_path)
    monkeypatch.setattr("deepexhaustive.runs.probe.Probe.matches", lambda *_: True)
    with pytest.raises(Error, match=r"stored rare words .* --retrain"):
        pretrain(private, tmp_path)
    pretrain(private, tmp_path, retrain=True)
    assert b"Zzyzx" not in (tmp_path / MODEL_NAME).read_bytes()
