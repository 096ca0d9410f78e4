"""The registry of corpora, and the cache of their sentences."""

import gzip
import hashlib
import importlib
import subprocess
import sys

import pytest

from deepexhaustive import corpora
from deepexhaustive.corpora import download
from deepexhaustive.errors import Error

TEXT = b"IL-2 gene"
MODULE = f"""
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.corpora.download import Archive
from deepexhaustive.corpora.public import PublicCorpus
from deepexhaustive.text.examples import Example

parsed = []

def split(path):
    parsed.append(path)
    example = Example(tuple(path.read_text().split()), ((0, 1, "protein"), (0, 2, "DNA")), 7)
    return Corpus("Small", "whitespace", [example], [example] * 2, [])

ARCHIVE = Archive("small.tgz", "0", "small.txt", "{hashlib.sha256(TEXT).hexdigest()}", ("nowhere",))
CORPUS = PublicCorpus({{"small": ARCHIVE}}, split, flat=True)
"""


@pytest.fixture
def small(tmp_path, monkeypatch):
    """A new corpus: one module and one line."""
    (tmp_path / "small.txt").write_bytes(TEXT)
    (tmp_path / "small_corpus.py").write_text(MODULE)
    monkeypatch.setenv("DEEPEXHAUSTIVE_DATA", str(tmp_path))
    monkeypatch.setattr(download, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(corpora.MODULES, "small", "small_corpus")
    yield importlib.import_module("small_corpus")
    del sys.modules["small_corpus"]


def test_a_corpus_is_parsed_once(small):
    assert corpora.load("small") == corpora.load("SMALL")
    assert len(small.parsed) == 1


def test_changed_code_is_not_answered_from_the_cache(small, tmp_path):
    corpora.load("small")
    (tmp_path / "small_corpus.py").write_text(MODULE.replace('"DNA"', '"gene"'))
    importlib.reload(small)
    assert corpora.load("small").train[0].spans[1] == (0, 2, "gene")


def test_a_changed_file_is_not_answered_from_the_cache(small, tmp_path):
    corpora.load("small")
    (tmp_path / "small.txt").write_text("edited")
    with pytest.raises(Error, match="not the published file"):
        corpora.load("small")
    states = {name: broken for name, _, broken in corpora.check_files()}
    assert [name for name, broken in states.items() if broken] == ["small"]
    assert {"genia", "jnlpba-train", "jnlpba-test"} < states.keys()


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: b"",
        lambda saved: saved[:-9],
        lambda saved: saved[:30] + bytes([saved[30] ^ 1]) + saved[31:],
        lambda saved: gzip.compress(b"[]"),
    ],
)
def test_a_damaged_cache_is_made_again(small, damage):
    first = corpora.load("small")
    (path,) = download.download_folder().iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert corpora.load("small") == corpora.load("small") == first
    assert len(small.parsed) == 2


def test_a_cache_that_cannot_be_written_does_no_harm(small, tmp_path):
    (tmp_path / "cache").write_text("a file")
    assert corpora.load("small").train[0].words == ("IL-2", "gene")


def test_flatness_goes_by_the_name_in_a_record():
    names = ["JNLPBA#0123", "jnlpba", "GENIA#0123", "GENIA-Shen#0123", "train.conll#0123"]
    assert list(map(corpora.is_flat, names)) == [True, True, False, False, False]


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(Error, match=r"'gina'.*genia, jnlpba"):
        corpora.load("gina")


def test_the_registry_imports_no_corpus():
    code = "import sys, deepexhaustive.corpora; assert not {'regex', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
