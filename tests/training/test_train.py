import json
from dataclasses import replace

import pytest

from deepexhaustive import Document, Error, Mention, score, train, write
from deepexhaustive.corpora.own import hold_out, prepare_corpus
from deepexhaustive.documents import from_tokens
from tests import toy

QUICK = {"recipe": "paper", "epochs": 1, "device": "cpu"}


def test_the_default_recipe_learns_a_small_corpus(cli, tmp_path):
    write(toy.documents(24), tmp_path / "train.conll")
    write(toy.documents(20, 5), tmp_path / "test.conll")
    trained = cli("train", tmp_path / "train.conll", "--out", tmp_path / "m", "--epochs", 1)
    assert "recipe: tuned (the default)" in trained.stderr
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
    with pytest.raises(Error, match="other data"):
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
    with pytest.raises(Error, match="holds no mentions"):
        train([Document("a", "Nothing here.")], tmp_path / "m", **QUICK)
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize("count", [4, 9, 200])
def test_whole_documents_are_held_out(count):
    training, dev = hold_out(toy.examples(count))
    assert len(training) + len(dev) == count
    assert len({e.document for e in dev}) == max(1, count // 20)
    assert not {e.document for e in training} & {e.document for e in dev}


def test_a_single_document_gives_up_sentences(caplog):
    training, dev = hold_out([replace(e, document=0) for e in toy.examples(30)])
    assert (len(training), len(dev)) == (27, 3)
    assert "only one document" in caplog.text


def test_records_with_one_id_are_held_out_together():
    records = [replace(d, id=str(k // 4)) for k, d in enumerate(toy.documents(16))]
    assert len(prepare_corpus(records, None, None, 10, "alphanumeric").dev) == 4


def test_a_type_that_only_the_dev_data_has_is_named(caplog):
    dev = [from_tokens("x", [(["HeLa"], [(0, 1, "cell")])])]
    prepare_corpus(toy.documents(4), dev, None, 10, "alphanumeric")
    assert "only the dev data has mentions of 'cell'" in caplog.text
