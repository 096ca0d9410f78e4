import json
import logging
import sys
from types import SimpleNamespace

import pytest

from deepexhaustive import Document, Error, Mention, Tagger, score, train, write
from deepexhaustive.documents import from_tokens
from tests import toy

QUICK = {"recipe": "paper", "epochs": 1, "device": "cpu"}


def test_the_default_recipe_learns_a_small_corpus(cli, tmp_path):
    write(toy.documents(24), tmp_path / "train.conll")
    write(toy.documents(20, 5), tmp_path / "test.conll")
    write(toy.documents(4, 6), tmp_path / "dev.conll")
    brief = ["--dev", tmp_path / "dev.conll", "--epochs", 1, "--set", "min_epoch_steps=60"]
    trained = cli("train", tmp_path / "train.conll", "--out", tmp_path / "m", *brief)
    assert "recipe: pretrained" in trained.stderr
    assert trained.stdout.strip() == str(tmp_path / "m" / "model.safetensors")
    scores = cli("evaluate", tmp_path / "test.conll", "--model", tmp_path / "m", "--json")
    assert json.loads(scores.stdout)["overall"]["f"] > 90


def test_fine_tuning_keeps_old_types_and_learns_new_ones(toy_model, tmp_path):
    new = [
        from_tokens(str(k), [((*e.words, "in", "HeLa"), [*e.spans, (n + 1, n + 2, "cell")])])
        for k, e in enumerate(toy.examples(40))
        for n in [len(e.words)]
    ]
    tagger = train(new, tmp_path, init=toy_model, epochs=6, region_size=5, device="cpu")
    assert tagger.types == ("DNA", "protein", "cell")
    assert score(new, tagger.tag_documents(new)).overall.f > 95
    with pytest.raises(Error, match="is the model to start from"):
        train(new, toy_model, init=toy_model, device="cpu")


def test_fine_tuning_starts_from_the_models_weights(toy_model, tmp_path):
    tagger = train(toy.documents(4), tmp_path, init=toy_model, epochs=1, device="cpu")
    unseen = toy.documents(20, 9)
    assert score(unseen, tagger.tag_documents(unseen)).overall.f > 90


def test_warnings_name_long_mentions_and_missing_vectors(tmp_path, caplog):
    text = "東京大学は東京にある"
    mentions = (Mention(0, 4, "組織"), Mention(0, 2, "地名"))
    train([Document(str(k), text, mentions) for k in range(4)], tmp_path, region_size=2, **QUICK)
    assert "4 longer than the region size of 2 tokens (left out)" in caplog.text
    assert "the vectors cover only 0%" in caplog.text


def test_a_type_that_is_never_predicted_is_named(toy_model, tmp_path, caplog):
    documents = [*toy.documents(6), from_tokens("x", [(["the"] * 9, [(0, 9, "long")])])]
    train(documents, tmp_path, dev=toy.documents(3), init=toy_model, epochs=1, device="cpu")
    assert "never predicts 'long'" in caplog.text


def test_a_corpus_without_mentions_is_refused(tmp_path):
    with pytest.raises(Error, match="no mentions"):
        train([Document("a", "Nothing here.")], tmp_path / "m", **QUICK)
    assert not (tmp_path / "m").exists()


def test_several_files_any_setting_and_no_vectors(cli, tmp_path):
    files = [tmp_path / "a.conll", tmp_path / "b.jsonl"]
    for seed, path in enumerate(files):
        write(toy.documents(20, seed), path)
    (tmp_path / "small.toml").write_text("lstm_units = 8\nepochs = 2\n")
    options = ["--recipe", tmp_path / "small.toml", "--set", "max_region=3", "--vectors", "none"]
    result = cli("train", *files, *options, "--language", "de", "--out", tmp_path / "m")
    assert "small.toml (max_region=3)" in result.stderr
    assert "warning: the vectors" not in result.stderr
    about = json.loads(cli("info", tmp_path / "m", "--json").stdout)
    assert (about["settings"]["lstm_units"], about["settings"]["max_region"]) == (8, 3)
    assert sum(about["sentences"].values()) == 40
    assert about["language"] == "de"
    curves = Tagger.load(tmp_path / "m").curves
    assert [point["epoch"] for point in curves] == [1, 2]
    assert curves[1]["loss"] < curves[0]["loss"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"settings": {"lstm_unit": 3}}, "did you mean 'lstm_units'"),
        ({"settings": ["lstm_units=3"]}, "must be a dictionary"),
        ({"settings": {"epochs": 3}, "epochs": 2}, "given twice"),
        ({"recipe": "papers"}, "no recipe is called"),
        ({"threads": -1}, "positive whole number"),
        ({"init": 3}, "expected a file's path"),
        ({"recipe": 3}, "expected a file's path"),
    ],
)
def test_wrong_settings_are_refused_before_anything_is_read(tmp_path, arguments, message):
    with pytest.raises(Error, match=message):
        train(tmp_path / "absent.conll", tmp_path / "m", **arguments)


def test_fine_tuning_refuses_other_sizes(toy_model, tmp_path):
    with pytest.raises(Error, match="cannot be fine-tuned"):
        train(toy.documents(4), tmp_path, init=toy_model, settings={"lstm_units": 8}, device="cpu")


@pytest.mark.parametrize("place", ["terminal", "notebook", "pipe"])
def test_a_program_shows_progress_to_whoever_watches(tmp_path, monkeypatch, capsys, caplog, place):
    caplog.set_level(logging.WARNING, "deepexhaustive")
    monkeypatch.setattr("deepexhaustive.progress.QUIET_SECONDS", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: place == "terminal")
    if place == "notebook":
        shell = SimpleNamespace(kernel="running")
        monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    train(toy.documents(20), tmp_path, settings={"lstm_units": 4, "batch_size": 1}, **QUICK)
    printed = capsys.readouterr()
    assert ("epoch 1  loss" in printed.err) == (place == "terminal")
    assert ("epoch 1  loss" in printed.out) == (place == "notebook")
    assert ("epoch 1  1 of " in printed.out) == (place == "notebook")


def test_numbered_tags_and_bad_records(cli, tmp_path):
    rows = [{"tokens": ["a", f"word{k}"], "ner_tags": [0, 1]} for k in range(4)]
    rows.append({"tokens": ["a"], "ner_tags": [0, 1]})
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command = ["train", tmp_path / "rows.jsonl", "--recipe", "paper", "--epochs", 1]
    command += ["--out", tmp_path / "m", "--tag-names", "O,B-thing"]
    assert "--skip-bad" in cli(*command).stderr
    assert "skipped 1 bad record" in cli(*command, "--skip-bad").stderr
    assert Tagger.load(tmp_path / "m").types == ("thing",)


@pytest.mark.parametrize(
    "flags", ["--set patience=2 --set patience=3", "--marks a.conll=Gene --marks a.conll=all"]
)
def test_a_second_value_never_replaces_the_first(cli, tmp_path, flags):
    assert "twice" in cli("train", "a.conll", "--out", tmp_path, *flags.split()).stderr
