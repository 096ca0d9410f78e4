"""All that works on a model works on one over a transformer."""

import json
import logging
import shutil
from dataclasses import replace

import numpy as np
import pytest

from deepexhaustive import Error, Tagger, score, train, write
from deepexhaustive.documents import from_tokens
from deepexhaustive.model.engine import STOCK
from deepexhaustive.progress import Progress
from deepexhaustive.recipes import load_recipe
from deepexhaustive.runs.headers import CHECKPOINT_NAME, MODEL_NAME
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.transformer import pieces, state_cache
from deepexhaustive.transformer.encoder import TransformerModel
from tests import toy
from tests.transformer.mock_hub import COMMIT, mock_hub
from tests.transformer.tiny import write_transformer
from tests.transformer.write_layouts import LAYOUTS

SMALL = {"lstm_units": 12, "character_units": 4, "hidden_units": 12, "min_epoch_steps": 40}
SMALL |= {"learning_rate": 0.02, "batch_size": 8}
BRIEF = SMALL | {"min_epoch_steps": 0}
WORDS = (*toy.NAMES, *toy.FILLERS, "gene")
TEXT, MENTIONS = "in Myc gene", [("Myc gene", "DNA"), ("Myc", "protein")]


def go(out, settings=SMALL, **options):
    return train(toy.documents(40), out, settings=settings, **{"epochs": 1} | options, device="cpu")


def found(tagger, text=TEXT):
    return [(m.text, m.type) for m in tagger.tag(text)]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return write_transformer(tmp_path_factory.mktemp("tiny"), "roberta", words=WORDS, positions=32)


@pytest.fixture(scope="module")
def model(tiny, tmp_path_factory):
    go(folder := tmp_path_factory.mktemp("model"), transformer=tiny, epochs=2)
    return folder


def test_a_frozen_one_is_named_and_neither_stored_nor_left_encoded(cli, tiny, model):
    about = json.loads(cli("info", model, "--json").stdout)
    assert about["transformer"].startswith(f"{tiny}#")
    assert not any("transformer" in name for name in SavedModel.load(model / MODEL_NAME).weights)
    assert not (model / "encoded").exists()
    for engine in ("stock", "fused"):
        assert found(Tagger.load(model, device="cpu", engine=engine)) == MENTIONS


def test_a_sentence_beyond_the_window_and_a_token_without_a_piece(model):
    tagger = Tagger.load(model, device="cpu")
    mentions = tagger.tag(["\u200b", *TEXT.split() * 60])
    assert {(3 * k + 2, 3 * k + 4, "DNA") for k in range(1, 60)} <= {
        (m.start, m.end, m.type) for m in mentions
    }


def test_workers_and_evaluate(cli, model, tmp_path):
    files = [tmp_path / f"{name}.txt" for name in "ab"]
    for file in files:
        file.write_text(TEXT)
    result = cli("tag", *files, "--model", model, "--out", tmp_path / "o", "--jobs", 2)
    assert result.exit_code == 0, result.stderr
    assert ["Myc gene" in path.read_text() for path in (tmp_path / "o").glob("[ab]*")] == [True] * 2
    write(toy.documents(20, 7), tmp_path / "test.jsonl")
    scores = cli("evaluate", tmp_path / "test.jsonl", "--model", model, "--json")
    assert json.loads(scores.stdout)["overall"]["f"] > 90


def test_a_kill_while_encoding_loses_little_and_ends_the_same(tiny, tmp_path, monkeypatch, caplog):
    def interrupted(*arguments):
        if len(list((tmp_path / "broken" / "encoded").glob("*.states"))) == 2:
            raise KeyboardInterrupt
        return states(*arguments)

    states = TransformerModel.states
    monkeypatch.setattr(state_cache, "FILE_TOKENS", 40)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(TransformerModel, "states", interrupted)
        go(tmp_path / "broken", BRIEF, transformer=tiny)
    caplog.set_level(logging.INFO)
    for name in ("broken", "whole"):
        go(tmp_path / name, BRIEF, transformer=tiny)
    resumed, whole = (int(m.split()[1]) for m in caplog.messages if m.startswith("encoding "))
    assert resumed < whole
    assert len({(tmp_path / n / MODEL_NAME).read_bytes() for n in ("broken", "whole")}) == 1


def test_fine_tuning_it_resumes_and_is_kept_by_the_next_model(tiny, tmp_path):
    settings = BRIEF | {"transformer_rate": 0.01}
    for name, epochs in (("resumed", 1), ("resumed", 2), ("whole", 2)):
        go(tmp_path / name, settings, transformer=tiny, epochs=epochs)
    resumed, whole = (SavedModel.load(tmp_path / n / MODEL_NAME) for n in ("resumed", "whole"))
    np.testing.assert_equal(resumed.weights, whole.weights)
    untrained = whole.encoder.network(3).transformer.namedparams()
    assert any((p.array != whole.weights[f"transformer{n}"]).any() for n, p in untrained)
    with pytest.raises(Error, match="transformer_rate cannot be 0"):
        go(tmp_path / "next", {"transformer_rate": 0}, init=tmp_path / "whole")


def test_init_keeps_the_transformer_or_adds_one(tiny, model, toy_model, tmp_path):
    still, unseen = {"learning_rate": 0, "min_epoch_steps": 0}, toy.documents(20, 9)
    for name, options in {
        "kept": {"init": model},
        "added": {"init": toy_model, "transformer": tiny},
    }.items():
        tagger = go(tmp_path / name, still, **options)
        assert tagger.saved.settings.transformer == str(tiny)
        assert score(unseen, tagger.tag_documents(unseen)).overall.f > 90
    other = write_transformer(tmp_path / "other", "roberta", seed=1)
    with pytest.raises(Error, match="was trained with the transformer"):
        go(tmp_path / "changed", still, init=model, transformer=other)


def test_a_new_type_keeps_the_old_ones_and_teacher_and_student_share_their_states(
    cli, model, tmp_path
):
    new = [
        from_tokens(str(k), [((*e.words, "in", "HeLa"), [(n + 1, n + 2, "cell")])])
        for k, e in enumerate(toy.examples(40))
        for n in [len(e.words)]
    ]
    write(new, tmp_path / "new.jsonl")
    options = ["--init", model, "--epochs", 2, "--out", tmp_path / "m"]
    said = cli("train", tmp_path / "new.jsonl", *options).stderr
    assert said.count("sentences, once") == 2  # the corpus, and then the made-up sentences
    found = Tagger.load(tmp_path / "m").tag("the Myc gene in HeLa")
    assert {mention.type for mention in found} == {"protein", "DNA", "cell"}


def test_a_copy_beside_the_model_serves_once_the_folder_is_gone(tiny, tmp_path):
    source = shutil.copytree(tiny, tmp_path / "source")
    expected = go(tmp_path / "m", BRIEF, transformer=source).tag(TEXT, threshold=0.001)
    moved = source.rename(tmp_path / "moved")
    with pytest.raises(Error, match=r"is not there; put it back or, .* `deepexhaustive pack"):
        Tagger.load(tmp_path / "m")
    moved.rename(tmp_path / "m" / "transformer")
    assert Tagger.load(tmp_path / "m", device="cpu").tag(TEXT, threshold=0.001) == expected != []
    go(tmp_path / "next", BRIEF, init=tmp_path / "m")
    assert (tmp_path / "next" / "transformer" / "config.json").exists()
    write_transformer(tmp_path / "m" / "transformer", "roberta", seed=1)
    with pytest.raises(Error, match="is not the transformer that the model was trained with"):
        Tagger.load(tmp_path / "m")


def test_a_packed_model_needs_neither_the_hub_nor_its_cache(cli, tiny, tmp_path):
    with mock_hub(tmp_path) as hub:
        shutil.copytree(tiny, hub.root / "lab" / "tiny")
        tagger = go(tmp_path / "m", BRIEF, transformer=f"lab/tiny@{COMMIT}")
        assert cli("pack", tmp_path / "m", "--out", tmp_path / "packed").exit_code == 0
        assert "already contains a model" in cli("pack", "genia", "--out", tmp_path / "m").stderr
    assert tagger.saved.settings.transformer == f"lab/tiny@{COMMIT}"
    refused = cli("tag", "--model", tmp_path / "m", input=TEXT)
    assert refused.exit_code == 1
    assert "run `deepexhaustive pack MODEL --out FOLDER`" in refused.stderr
    expected = tagger.tag(TEXT, threshold=0.001)
    shutil.rmtree(tmp_path / "hub-cache")
    moved = shutil.copytree(tmp_path / "packed", tmp_path / "elsewhere", symlinks=True)
    assert Tagger.load(moved, device="cpu").tag(TEXT, threshold=0.001) == expected != []


def test_training_keeps_case_and_a_stored_model_reads_as_it_was_trained_to(tmp_path, caplog):
    def reads_case(tagger):
        cased, lower = (tagger.saved.encoder.batch([[w]]).pieces[0].ids for w in ("The", "the"))
        return cased.tolist() != lower.tolist()

    lowering = LAYOUTS / "biobert-saved-again"
    assert reads_case(go(tmp_path / "kept", BRIEF, transformer=lowering))
    assert "has a cased vocabulary, so case is kept" in caplog.text
    lower = go(tmp_path / "lower", BRIEF | {"transformer_case": "lower"}, transformer=lowering)
    assert not reads_case(lower)

    # The last release stored no such setting, and did as the tokenizer's files say.
    encoder = replace(
        lower.saved.encoder, settings=replace(lower.saved.settings, transformer_case="auto")
    )
    replace(lower.saved, encoder=encoder).save(tmp_path / "old.safetensors", embed_vectors=True)
    assert not reads_case(Tagger.load(tmp_path / "old.safetensors"))
    assert not reads_case(go(tmp_path / "next", BRIEF, init=tmp_path / "old.safetensors"))


def test_the_fast_recipe_gives_nearly_the_same_scores_on_both_engines(tiny, tmp_path):
    go(
        tmp_path,
        SMALL | {"transformer_layers": 1},
        recipe="fast-transformer",
        transformer=tiny,
        epochs=2,
    )
    stock, fused = (Tagger.load(tmp_path, device="cpu", engine=e) for e in ("stock", "fused"))
    assert len(fused.network.frozen.layers) == 1
    assert found(stock) == found(fused) == MENTIONS
    scores = [[mention.score for mention in tagger.tag(TEXT)] for tagger in (stock, fused)]
    np.testing.assert_allclose(*scores, atol=2e-3)


def test_a_tiny_corpus_fine_tunes_the_default_transformer_unless_told_not_to(tiny, tmp_path):
    options = {"language": "en", "device": "cpu"}
    novel = [
        "Margaret",
        "walked",
        "home",
        "through",
        "the",
        "village",
        "and",
        "said",
        "nothing",
    ] * 2
    data = [
        from_tokens(str(k), [([*e.words, *novel], e.spans)]) for k, e in enumerate(toy.examples(20))
    ]
    with mock_hub(tmp_path) as hub:
        shutil.copytree(tiny, hub.root / "FacebookAI" / "roberta-base")
        tuned = train(data, tmp_path / "tuned", settings=BRIEF, **options)
        still = BRIEF | {"transformer_rate": 0, "epochs": 1}
        frozen = train(data, tmp_path / "frozen", settings=still, **options)
    assert (tuned.network.frozen, frozen.saved.settings.transformer_rate) == (None, 0)
    assert tuned.saved.about.sentences == {"train": 20}
    assert 0 < tuned.saved.about.dev["mentions"] < frozen.saved.about.dev["mentions"]
    assert not (tmp_path / "tuned" / CHECKPOINT_NAME).exists()


def test_integer_products_follow_a_transformer_that_is_fine_tuned(tiny, tmp_path):
    """Integers that were rounded from earlier weights would give other losses and scores."""
    settings = SMALL | {"transformer_rate": 0.01, "averaged_steps": 0}
    floats, integers = (
        go(
            tmp_path / str(int16),
            settings | {"transformer_int16": int16},
            transformer=tiny,
            epochs=2,
            engine="fused",
        )
        for int16 in (False, True)
    )
    assert floats.curves == integers.curves
    scores = [[mention.score for mention in each.tag(TEXT)] for each in (floats, integers)]
    assert scores[0]
    np.testing.assert_allclose(*scores, atol=2e-3)


def test_encoded_states_that_are_cut_short_are_named_and_made_again(model, tmp_path):
    saved, sentences = SavedModel.load(model / MODEL_NAME), [TEXT.split()]

    def encoder():
        return saved.encoder.precomputed(sentences, saved.network(), STOCK, tmp_path, Progress())

    first = encoder()
    expected, (path,) = first.batch(sentences).states, tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(Error, match=f"{path.name}: has been cut short"):
        first.batch(sentences)
    np.testing.assert_array_equal(encoder().batch(sentences).states, expected)


def test_without_the_hub_tuned_is_used_and_that_run_resumes_with_it(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    options = {"settings": BRIEF, "language": "da"}
    go(tmp_path / "m", **options)
    assert "the recipe tuned is used" in caplog.text
    with pytest.raises(Error, match="cannot be reached"):
        go(tmp_path / "asked", BRIEF | {"transformer_rate": 0.01})
    with mock_hub(tmp_path) as hub:
        assert len(go(tmp_path / "m", epochs=2, **options).curves) == 2
        assert "resuming after epoch 1" in caplog.messages
        assert not hub.requests

        name = load_recipe("multilingual").settings.transformer
        write_transformer(hub.root / name, "xlm-roberta")
        go(tmp_path / "new", **options)
        assert f"downloading the transformer {name}" in caplog.text
        assert "recipe: fast-multilingual" in caplog.text


def test_spacy_runs_it_and_is_not_saved_beside_another_transformer(model, tmp_path):
    spacy = pytest.importorskip("spacy")
    import deepexhaustive.tagging.spacy  # noqa: F401

    nlp = spacy.blank("en")
    nlp.add_pipe("deepexhaustive", config={"model": str(model)})
    doc = nlp(TEXT)
    assert [(span.text, span.label_) for span in doc.spans["sc"]] == MENTIONS
    write_transformer(tmp_path / "transformer", "roberta", seed=1)
    with pytest.raises(Error, match="contains another transformer"):
        nlp.get_pipe("deepexhaustive").to_disk(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["transformer"]


def test_spacys_bytes_contain_the_transformer(tiny, tmp_path):
    spacy = pytest.importorskip("spacy")
    import deepexhaustive.tagging.spacy  # noqa: F401

    go(tmp_path / "m", transformer=shutil.copytree(tiny, tmp_path / "source"), epochs=2)
    first, second = spacy.blank("en"), spacy.blank("en")
    data = first.add_pipe("deepexhaustive", config={"model": str(tmp_path / "m")}).to_bytes()
    shutil.rmtree(tmp_path / "source")
    second.add_pipe("deepexhaustive").from_bytes(data)
    doc = second(TEXT)
    assert [(span.text, span.label_) for span in doc.spans["sc"]] == MENTIONS


def test_edited_code_does_not_read_the_old_codes_states(model, tmp_path, monkeypatch):
    saved = SavedModel.load(model / MODEL_NAME)

    def files():
        saved.encoder.precomputed([TEXT.split()], saved.network(), STOCK, tmp_path, Progress())
        return len(list(tmp_path.iterdir()))

    assert (files(), files()) == (1, 1)
    whole = pieces.Splitter._word_pieces  # the edit shows only on words of several pieces
    monkeypatch.setattr(pieces.Splitter, "_word_pieces", lambda *a: whole(*a)[:2])
    monkeypatch.setattr("deepexhaustive.transformer.encoder._splitter", pieces.Splitter)
    monkeypatch.setattr("deepexhaustive.runs.saved_model.alike", lambda *_: True)
    assert files() == 2


def test_a_copy_of_another_transformer_stops_retraining_before_the_model_is_lost(
    tiny, model, tmp_path
):
    folder = shutil.copytree(model, tmp_path / "m")
    shutil.copytree(tiny, folder / "transformer")
    other = write_transformer(tmp_path / "other")
    with pytest.raises(Error, match="contains another transformer"):
        go(folder, BRIEF, transformer=other, retrain=True)
    assert found(Tagger.load(folder, device="cpu")) == MENTIONS
    with pytest.raises(Error, match="keep what it has"):
        go(tmp_path / "next", BRIEF, init=folder, transformer=other)
