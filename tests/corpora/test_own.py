"""A user's corpus in several files."""

import pytest

from deepexhaustive.corpora import is_flat, own
from deepexhaustive.errors import Error
from deepexhaustive.formats import write
from tests import toy


def prepare(data, dev=None, **options):
    return own.prepare_corpus(own.read_own(data, dev, **options), 10, "alphanumeric")


@pytest.fixture
def files(tmp_path):
    """Three files of ten documents, with the same ids in each."""
    paths = [tmp_path / f"{name}.jsonl" for name in "abc"]
    for seed, path in enumerate(paths):
        write(toy.documents(10, seed), path)
    return paths


def test_files_are_joined_in_order_and_documents_numbered_through(files):
    corpus = prepare(files[:2], [files[2]], test=files[0])
    expected = toy.examples(10, 0) + toy.examples(10, 1)
    assert [(e.words, e.spans) for e in corpus.train] == [(e.words, e.spans) for e in expected]
    assert [e.document for e in corpus.train + corpus.dev + corpus.test] == list(range(40))
    assert corpus.name == "a.jsonl+1"


def test_equal_ids_in_different_files_are_different_documents(files):
    corpus = prepare(files)
    assert len({e.document for e in corpus.train + corpus.dev}) == 30
    assert len(corpus.dev) == 3


def test_a_list_of_one_file_is_that_file(files):
    assert prepare(files[:1]) == prepare(files[0]) == prepare(str(files[0]))


def test_a_file_given_twice_is_refused(files):
    with pytest.raises(Error, match="given twice"):
        prepare([files[0], files[1], files[0]])


def test_reading_options_reach_every_file(files, monkeypatch):
    seen = []
    monkeypatch.setattr(own, "read_annotated", lambda _, **k: seen.append(k) or toy.documents(4))
    prepare(files[:2], files[2], layer="ner")
    assert seen == [{"layer": "ner"}] * 3


def test_a_file_named_like_a_flat_corpus_is_not_flat(tmp_path):
    write(toy.documents(10), tmp_path / "JNLPBA", "jsonl")
    assert not is_flat(prepare(tmp_path / "JNLPBA").name)
