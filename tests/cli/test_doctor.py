import sys

import numpy as np
import pytest
from click.testing import CliRunner

import deepexhaustive
from deepexhaustive import doctor as checks
from deepexhaustive.cli.main import main
from deepexhaustive.corpora import download


@pytest.fixture(autouse=True)
def bare_machine(tmp_path, monkeypatch):
    monkeypatch.delenv("DEEPEXHAUSTIVE_DATA", raising=False)
    monkeypatch.setattr(checks.cards, "find_spec", lambda _: None)
    for module in (checks, download):
        monkeypatch.setattr(module, "cache_folder", lambda: tmp_path / "cache")


def doctor():
    result = CliRunner().invoke(main, ["doctor"], catch_exceptions=False)
    rows = (line[2:].split(maxsplit=1) for line in result.stdout.splitlines() if line[0] in " !")
    return result, dict(rows)


def test_no_gpu_and_no_corpus_is_healthy(tmp_path):
    result, states = doctor()
    assert result.exit_code == 0
    assert states["deepexhaustive"].endswith(f" in {deepexhaustive.__path__[0]}")
    assert states["chainer"].startswith("7.8.1")
    assert states["numpy"] == np.__version__
    assert "threads" in states["BLAS"]
    assert "CuPy is not installed" in states["GPU"]
    assert states["genia"].endswith(f"put GENIAcorpus3.02.tgz in {tmp_path / 'cache' / 'corpora'}")
    assert list(tmp_path.iterdir()) == []


def test_a_broken_library_fails_with_the_fix(monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    result, states = doctor()
    assert (result.exit_code, result.stderr) == (1, "Error: needs mending: gensim\n")
    assert states["gensim"].endswith("pip install --force-reinstall gensim")


def test_a_wrong_corpus_file_fails(tmp_path, monkeypatch):
    (tmp_path / "GENIAcorpus3.02.xml").write_text("<set/>")
    monkeypatch.setenv("DEEPEXHAUSTIVE_DATA", str(tmp_path))
    result, states = doctor()
    assert result.exit_code == 1
    assert "is not the published file" in states["genia"]
    assert states["jnlpba-test"].endswith(f"put Genia4ERtest.tar.gz in {tmp_path}")


def test_unusable_folders_fail(tmp_path, monkeypatch):
    (tmp_path / "cache").write_text("a file")
    monkeypatch.setenv("DEEPEXHAUSTIVE_DATA", str(tmp_path / "misspelt"))
    result, _ = doctor()
    assert result.stderr == "Error: needs mending: DEEPEXHAUSTIVE_DATA, cache\n"
