import shutil
import subprocess
import sys
from unittest import mock

import pytest

from deepexhaustive import Error, Tagger
from deepexhaustive.predict import Classifier

spacy = pytest.importorskip("spacy")

TEXT = "the Myc gene binds Ras"
FOUND = [("Myc gene", "DNA"), ("Myc", "protein"), ("Ras", "protein")]


def pipeline(model, **config):
    nlp = spacy.blank("en")
    nlp.add_pipe("deepexhaustive", config={"model": str(model), **config})
    return nlp


def labelled(spans):
    return [(span.text, span.label_) for span in spans]


def test_it_needs_no_import_and_costs_other_pipelines_nothing():
    program = (
        "import spacy, sys; nlp = spacy.blank('en'); assert 'chainer' not in sys.modules; "
        "nlp.add_pipe('deepexhaustive'); doc = nlp('in human T cells'); "
        "print(doc.spans['sc'][0].label_)"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout == "cell_type\n", result.stderr


def test_nested_spans_come_with_scores(toy_model, caplog):
    nlp = pipeline(toy_model)
    doc = spacy.tokens.Doc(nlp.vocab).from_bytes(nlp(TEXT).to_bytes())
    assert labelled(doc.spans["sc"]) == FOUND
    scores = [mention.score for mention in Tagger.load(toy_model).tag(TEXT)]
    assert list(doc.spans["sc"].attrs["scores"]) == scores
    assert not doc.ents
    assert not nlp("").spans["sc"]
    assert nlp.pipe_labels == {"deepexhaustive": ["DNA", "protein"]}
    assert not caplog.messages


def test_ents_get_the_outermost_and_keep_others_that_do_not_overlap(toy_model):
    nlp = pipeline(toy_model, set_ents=True, spans_key="mine")
    ruler = nlp.add_pipe("entity_ruler", first=True)
    ruler.add_patterns([{"label": "X", "pattern": word} for word in ("binds", "gene")])
    doc = nlp(TEXT)
    assert labelled(doc.ents) == [FOUND[0], ("binds", "X"), FOUND[2]]
    assert list(doc.spans) == ["mine"]


def test_earlier_spans_are_kept_in_step_with_the_scores(toy_model):
    nlp = pipeline(toy_model)
    nlp.add_pipe("deepexhaustive", "again", config={"model": str(toy_model)})
    ruler = nlp.add_pipe("span_ruler", first=True, config={"spans_key": "sc"})
    ruler.add_patterns([{"label": "X", "pattern": "binds"}])
    doc = spacy.tokens.Doc(nlp.vocab).from_bytes(nlp(TEXT).to_bytes())
    group = doc.spans["sc"]
    assert labelled(group) == [("binds", "X"), *FOUND]
    assert [TEXT[a:b] for a, b in group.attrs["offsets"]] == [span.text for span in group]
    assert [score > 0 for score in group.attrs["scores"]] == [False, True, True, True]


def test_a_mention_inside_a_token_is_widened_and_announced(toy_model, caplog):
    nlp = pipeline(toy_model)
    doc = nlp(spacy.tokens.Doc(nlp.vocab, words=["the Myc", "gene", "binds", "Ras"]))
    assert [span.text for span in doc.spans["sc"]] == ["the Myc gene", "the Myc", "Ras"]
    assert doc.spans["sc"].attrs["offsets"] == [[4, 12], [4, 7], [19, 22]]
    assert len(caplog.messages) == 1
    assert "inside a spaCy token" in caplog.text


def test_pipe_tags_many_texts_in_one_batch(toy_model):
    texts = [(TEXT, 1), ("", 2), ("a Ras", 3)] * 10
    real = Classifier.candidates
    with mock.patch.object(Classifier, "candidates", autospec=True, side_effect=real) as candidates:
        docs = list(pipeline(toy_model).pipe(texts, as_tuples=True))
    assert [(len(doc.spans["sc"]), n) for doc, n in docs] == [(3, 1), (0, 2), (1, 3)] * 10
    assert candidates.call_count == 1


def test_a_saved_pipeline_holds_its_model(toy_model, tmp_path):
    model = shutil.copytree(toy_model, tmp_path / "model")
    nlp = pipeline(model, set_ents=True)
    nlp.to_disk(tmp_path / "saved")
    shutil.rmtree(model)
    for loaded in (spacy.load(tmp_path / "saved"), pipeline(model).from_bytes(nlp.to_bytes())):
        doc = loaded(TEXT)
        assert labelled(doc.spans["sc"]) == FOUND
    assert len(spacy.load(tmp_path / "saved")(TEXT).ents) == 2
    with pytest.raises(Error, match="model"):
        pipeline(model)(TEXT)


def test_a_dictionary_and_types_apply_and_are_saved(toy_model, tmp_path):
    (terms := tmp_path / "terms.csv").write_text("binds,Verb\n")
    config = {"dictionary": str(terms), "types": "Verb,DNA=Gene"}
    nlp = pipeline(toy_model, **config)
    assert nlp.pipe_labels == {"deepexhaustive": ["Gene", "Verb"]}
    nlp.to_disk(tmp_path / "saved")
    terms.unlink()
    from_bytes = pipeline(toy_model, **config).from_bytes(nlp.to_bytes())
    for loaded in (nlp, spacy.load(tmp_path / "saved"), from_bytes):
        doc = loaded(TEXT)
        assert labelled(doc.spans["sc"]) == [("Myc gene", "Gene"), ("binds", "Verb")]


def test_a_bundled_model_has_a_name():
    assert "cell_type" in pipeline("genia").pipe_labels["deepexhaustive"]
