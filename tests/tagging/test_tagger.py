import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, repeat

import pandas
import pytest

from deepexhaustive import Document, Error, Sentence, Tagger, score
from deepexhaustive.model.encoder import Encoder
from deepexhaustive.tagging import tagger as tagging
from tests import toy


@pytest.fixture(scope="module", params=["stock", "fused"])
def tagger(toy_model, request):
    return Tagger.load(toy_model, device="cpu", engine=request.param)


def spans(mentions):
    return [(m.start, m.end, m.type, m.text) for m in mentions]


def test_nested_mentions_have_offsets_into_the_untouched_text(tagger):
    mentions = tagger.tag("\n  the\u00a0Myc \t gene binds Ras\r\n")
    assert spans(mentions) == [
        (7, 17, "DNA", "Myc \t gene"),
        (7, 10, "protein", "Myc"),
        (24, 27, "protein", "Ras"),
    ]
    assert all(0.5 < mention.score <= 1 for mention in mentions)


def test_offsets_into_a_list_count_tokens(tagger):
    expected = [(1, 3, "DNA", "Myc gene"), (1, 2, "protein", "Myc")]
    assert spans(tagger.tag(["the", "Myc", "gene"])) == expected
    assert spans(tagger.tag(iter(["the", "Myc", "gene"]))) == expected


def test_a_greek_letter_is_read_as_its_name(tagger):
    greek, plain = (tagger.tag(["the", name, "gene"]) for name in ("κB", "kappaB"))
    assert [m.score for m in greek] == [m.score for m in plain] != []


@pytest.mark.parametrize(
    "text", ["", " \n", [], "\0", "👩‍🔬 e\u0301 \ud83d", "x" * 10**6], ids=range(6)
)
def test_odd_input_gives_consistent_mentions(tagger, text):
    mentions = tagger.tag(text, threshold=1e-9)
    assert all(text[m.start : m.end] == m.text for m in mentions)
    assert bool(mentions) == bool("".join(text).strip())


def test_the_threshold_and_flat_do_as_they_say(tagger):
    words = toy.examples(1, 5)[0].words * 3
    many, flat = (tagger.tag(words, threshold=1e-6, flat=choice) for choice in (False, True))
    assert len(many) > len(tagger.tag(words))
    assert not any(a.start < b.start < a.end < b.end for a, b in combinations(many, 2))
    assert len(flat) > 1
    assert all(a.end <= b.start for a, b in combinations(flat, 2))
    with pytest.raises(Error, match="threshold"):
        tagger.tag("a", threshold=50)


def test_documents_keep_their_ids_and_tokens(tagger):
    gold = [*toy.documents(10, 4), Document("empty", "")]
    tagged = list(tagger.tag_documents(gold))
    assert [(d.id, d.sentences) for d in tagged] == [(d.id, d.sentences) for d in gold]
    assert score(gold, tagged).overall.f > 95


def test_an_endless_input_streams(toy_model):
    assert len(next(Tagger.load(toy_model).tag_many(repeat("the Myc gene")))) == 2


def test_threads_may_share_a_tagger(tagger):
    texts = [example.words for example in toy.examples(24)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(tagger.tag, texts)) == list(map(tagger.tag, texts))


def test_curves_have_a_row_for_each_epoch(tagger):
    assert [row["epoch"] for row in tagger.curves] == list(range(1, 13))
    assert tagger.curves[-1]["loss"] < tagger.curves[0]["loss"]


def test_a_tagger_can_be_sent_to_another_process(tagger):
    assert pickle.loads(pickle.dumps(tagger)).tag("a Myc gene") == tagger.tag("a Myc gene") != []


@pytest.mark.parametrize(
    ("method", "argument", "message"),
    [
        ("tag", None, "not None"),
        ("tag", b"a Ras", "type bytes"),
        ("tag", {"text": "a Ras"}, "type dict"),
        ("tag", {"a", "Ras"}, "type set"),
        ("tag", Document("", "a Ras"), "type Document"),
        ("tag", ["a", 1], "each token"),
        ("tag_many", "a Ras", "call tag"),
        ("tag_many", None, "not None"),
        ("tag_many", ["a Ras", float("nan")], r"not nan \(at index 1\)"),
        (
            "tag_many",
            pandas.DataFrame({"text": ["a Ras"]}),
            "column, not a value of type DataFrame",
        ),
        ("tag_documents", ["a Ras"], "tag_many takes texts"),
        ("tag_documents", Document("", "a Ras"), "a list of Documents"),
        ("tag_documents", [Document("d", None)], "its text is None"),
        ("tag_documents", [Document("d", "a Ras", (), [(0, 5)])], "a list of Sentence"),
        ("tag_documents", [Document("d", "a Ras", (), [Sentence(0, 9)])], "not within its text"),
    ],
    ids=range(15),
)
def test_an_argument_of_the_wrong_kind_is_named(tagger, method, argument, message):
    with pytest.raises(Error, match=message):
        list(getattr(tagger, method)(argument))


@pytest.mark.parametrize(
    "option",
    [{"path": 3}, {"device": None}, {"threads": "2"}, {"threads": -1}, {"language": "German"}],
    ids=str,
)
def test_a_bad_option_is_an_error(toy_model, option):
    with pytest.raises(Error):
        Tagger.load(**{"path": toy_model} | option)


def test_a_users_own_model_comes_before_the_bundled_one_of_its_name(
    toy_model, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert "cell_type" in Tagger.load("genia").types
    with pytest.raises(Error, match="genia"):
        Tagger.load("./genia")
    (tmp_path / "genia").mkdir()
    with pytest.raises(Error, match="contains no model; for the bundled model of this name, give"):
        Tagger.load("genia")
    shutil.copy(toy_model / "model.safetensors", "genia")
    shutil.copy(toy_model / "model.safetensors", "biored")
    assert Tagger.load("genia").types == Tagger.load("biored").types == ("DNA", "protein")
    assert "cell_type" in Tagger.load().types


def test_texts_given_as_tokens_get_a_warning(tagger, caplog):
    tagger.tag(["in", "New York", "today"])
    assert not caplog.messages
    tagger.tag(["One text.", "Another text."])
    assert "tag_many" in caplog.text


def test_a_language_replaces_the_models_own(toy_model):
    def sentences(language):
        tagger = Tagger.load(toy_model, language=language)
        return len(tagger.tokenise(Document("", "Myc bzw. Ras")).sentences)

    assert (sentences(None), sentences("DE")) == (2, 1)


def test_a_gpu_is_looked_for_once_and_only_when_the_job_proves_large(toy_model, monkeypatch):
    asked, placed, cpu = [], [], tagging.use_device("cpu")
    monkeypatch.setattr(Encoder, "cpu_tokens", 5)
    monkeypatch.setattr(tagging, "choose_device", lambda name, **_: asked.append(name) or "gpu:0")
    monkeypatch.setattr(tagging, "use_device", lambda name: placed.append(name) or cpu)
    tagger = Tagger.load(toy_model, engine="stock")
    first = tagger.tag("the Myc gene")
    assert (asked, placed) == ([], ["cpu"])
    assert tagger.tag("the Myc gene") == tagger.tag("the Myc gene") == first
    assert (asked, placed) == (["auto"], ["cpu", "gpu:0"])
