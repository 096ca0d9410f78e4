import errno
import os

import pytest
from click.testing import CliRunner

from deepexhaustive.cli.main import main
from deepexhaustive.formats import read

PUBTATOR = "7|t|Tbx5 binds.\n7|a|Yes.\n7\t0\t4\tTbx5\tGene\t6910\n7\tBind\t6910\t1\n"


def convert(*arguments):
    return CliRunner().invoke(main, ["convert", *map(str, arguments)])


@pytest.fixture
def corpus(tmp_path):
    (path := tmp_path / "in.pubtator").write_text(PUBTATOR)
    return path


def test_it_says_what_it_left_out(corpus, tmp_path):
    result = convert(corpus, tmp_path / "out.jsonl")
    assert "left out concept ids (1), relations (1)\n" in result.stderr
    assert read(tmp_path / "out.jsonl") == read(corpus)


def test_standard_output(corpus):
    assert convert(corpus, "-", "--to", "brackets").stdout == "[Tbx5]Gene binds. Yes.\n"


@pytest.mark.parametrize(("name", "cause"), [("in.pubtator", "overwrite"), ("a.xyz", "no format")])
def test_a_bad_output_is_refused(corpus, name, cause):
    result = convert(corpus, corpus.with_name(name))
    assert (result.exit_code, cause in result.stderr) == (1, True)
    assert [path.read_text() for path in corpus.parent.iterdir()] == [PUBTATOR]


def test_a_full_disk_leaves_nothing(corpus, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    result = convert(corpus, corpus.with_name("out.html"))
    assert result.stderr.endswith("out.html: No space left on device\n")
    assert list(corpus.parent.iterdir()) == [corpus]


def test_a_page_is_titled_by_its_input(cli, tmp_path):
    (path := tmp_path / "corpus.jsonl").write_text('{"id": "7", "text": "a", "label": []}')
    assert "<title>corpus.jsonl</title>" in cli("convert", path, "-", "--to", "html").stdout
