"""A user's corpus in several files."""

from dataclasses import replace

import pytest

from deepexhaustive.corpora import is_flat
from deepexhaustive.documents import from_tokens
from deepexhaustive.errors import Error
from deepexhaustive.formats import write
from deepexhaustive.own_data.user_corpus import UserCorpus
from tests import toy


def prepare(data, dev=None, **options):
    return UserCorpus(data, dev, **options).prepare("alphanumeric")[0]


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


def test_reading_options_reach_every_file(files):
    for path in files:
        path.write_text(path.read_text() + "{cut short\n")
    corpus = prepare(files[:2], files[2], skip_bad=True)
    assert (len(corpus.train), len(corpus.dev)) == (20, 10)


def test_a_file_named_like_a_flat_corpus_is_not_flat(tmp_path):
    write(toy.documents(10), tmp_path / "JNLPBA", "jsonl")
    assert not is_flat(prepare(tmp_path / "JNLPBA").name)


def numbered(count):
    """Sentences of which no two are alike."""
    return [((f"n{k}", "binds", "it"), [(0, 1, "protein")]) for k in range(count)]


@pytest.mark.parametrize("count", [2, 5, 100])
def test_whole_documents_are_held_out(count):
    sentences = numbered(2 * count)
    corpus = prepare([from_tokens(str(k), sentences[k::count]) for k in range(count)])
    assert len(corpus.train) + len(corpus.dev) == 2 * count
    assert len({e.document for e in corpus.dev}) == max(1, count // 10)
    assert not {e.document for e in corpus.train} & {e.document for e in corpus.dev}


def test_a_single_document_gives_up_sentences(caplog):
    corpus = prepare([from_tokens("one", numbered(30))])
    assert (len(corpus.train), len(corpus.dev)) == (27, 3)
    assert "single sentences are held out" in caplog.text


def test_records_with_one_id_are_held_out_together():
    records = [replace(d, id=str(k // 4)) for k, d in enumerate(toy.documents(16))]
    assert len(prepare(records).dev) == 4


@pytest.mark.parametrize("copy", ["the same", "in capitals", "as one document", "in pairs"])
def test_twins_stay_on_one_side(tmp_path, copy):
    sentences = numbered(60)
    write([from_tokens(str(k), [s]) for k, s in enumerate(sentences)], tmp_path / "a.jsonl")
    if copy == "in capitals":
        sentences = [([word.upper() for word in words], spans) for words, spans in sentences]
    size = {"as one document": 60, "in pairs": 2}.get(copy, 1)
    twins = [from_tokens(f"b{k}", sentences[k : k + size]) for k in range(0, 60, size)]
    write(twins, tmp_path / "b.jsonl")
    corpus = prepare([tmp_path / "a.jsonl", tmp_path / "b.jsonl"])
    learned, held = ({e.words[0].lower() for e in split} for split in (corpus.train, corpus.dev))
    assert held
    assert not learned & held


def test_a_type_that_only_the_dev_data_has_is_named(caplog):
    prepare(toy.documents(4), [from_tokens("x", [(["HeLa"], [(0, 1, "cell")])])])
    assert "only the dev data has mentions of 'cell'" in caplog.text
