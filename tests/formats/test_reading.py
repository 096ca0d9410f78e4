import gzip
import io
import json
import os
import subprocess
import sys
from itertools import accumulate

import pytest

from deepexhaustive.documents import Document, Sentence
from deepexhaustive.errors import Error
from deepexhaustive.formats import input_file, read, read_annotated, stream, text
from deepexhaustive.formats import records as xml_elements

PROSE = [
    "One paragraph.\r\n\r\nAnother.\r\n",
    "Blood group O",
    "Blood group O\nBlood group B\nBlood group O\n",
    "Vitamin B-12\nActivated B-cells\nThe I-band\n",
    "We gave B-cells\nto patients of group O\nand waited for a day.\n",
    "We studied patients of blood group O\nand then looked at their activated B-cells\n",
    "[1] Smith et al. found it.",
    "{sic} as written",
    "<script>alert(1)</script> binds DNA",
    "<set> is a tag",
    "We measured vitamin D as\n1,25 dihydroxycholecalciferol\n\nIt rose.",
    "T1 weighted 3 4 images",
    "Gene\tRole\nTbx5\theart\n",
    "# Heading\n\nText \0 😀 e\u0301",
]


@pytest.mark.parametrize("prose", PROSE)
def test_prose_is_one_untouched_document(save, prose):
    assert read(save(prose, "note.txt")) == [Document("note", prose)]


def test_a_long_text_is_cut_between_paragraphs(save, monkeypatch):
    monkeypatch.setattr(text, "MAX_PART", 100)
    content = "Some words here.\r\nMore.\r\n\r\n" * 20 + "x" * 250
    parts = read(save(content, "a.txt"))
    assert "".join(part.text for part in parts) == content
    assert parts[0].text.endswith("\r\n\r\n")
    assert max(len(part.text) for part in parts) == 100
    origins = accumulate((len(part.text) for part in parts[:-1]), initial=0)
    assert [part.id for part in parts] == [f"a@{origin}" for origin in origins]


def test_lines(save):
    assert read(save("A. B.\r\n\nC"), "lines") == [
        Document("1", "A. B.", (), (Sentence(0, 5),)),
        Document("2", "", (), (Sentence(0, 0),)),
        Document("3", "C", (), (Sentence(0, 1),)),
    ]


@pytest.mark.parametrize(
    ("opening", "record", "format"),
    [
        (b"", b"Some text.\n", None),
        (b"", b"Some text.\n", "lines"),
        (b"", b'{"text": "Some text."}\n', None),
        (b"<PubmedArticleSet>", b"<MedlineCitation><PMID>1</PMID></MedlineCitation>", None),
    ],
)
def test_standard_input_is_read_only_as_far_as_needed(monkeypatch, opening, record, format):
    content = io.BytesIO(opening + record * 300_000)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(content))
    next(stream("-", format))
    assert content.tell() < len(content.getvalue()) / 2


def test_one_end_of_file_ends_a_terminal_s_input(monkeypatch):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"Typed.\n\x04Too far.\n" + b"\x04" * 9)
    with os.fdopen(keyboard), os.fdopen(terminal) as typed:
        monkeypatch.setattr(sys, "stdin", typed)
        assert read("-") == [Document("stdin", "Typed.\n")]


def test_gzip(found):
    packed = gzip.compress(b"a\tB-x\n" + b"b\tO\n" * 50)
    assert found(packed) == [("a", "x")]
    for damaged in (packed[:-12], packed[:12] + b"\xff" * 30):
        with pytest.raises(Error, match="input: the gzip data is cut short or damaged"):
            found(damaged)


@pytest.mark.parametrize("format", ["text", "lines", "columns", "jsonl"])
def test_another_encoding_is_named_with_its_line(found, format):
    with pytest.raises(Error, match="line 20001: not UTF-8"):
        found(b"    \n" * 20_000 + "é\tO".encode("latin-1"), format=format)


@pytest.mark.parametrize(("content", "cause"), [("", "no documents"), ("Words.", "plain text")])
def test_a_corpus_must_be_one(save, content, cause):
    with pytest.raises(Error, match=cause):
        read_annotated(save(content))


def test_missing_files_and_formats(save, tmp_path):
    with pytest.raises(Error, match="absent: No such file"):
        read(tmp_path / "absent")
    with pytest.raises(Error, match="the folder contains no documents"):
        read(tmp_path)
    with pytest.raises(Error, match="'html' is not one of"):
        read(save(""), "html")


def test_limits(found, monkeypatch):
    monkeypatch.setattr(input_file, "MAX_RECORD", 1000)
    with pytest.raises(Error, match="line 2: a line is longer than the limit of 1,000"):
        found("a\n" + "b" * 2000, format="lines")
    with pytest.raises(Error, match="mentions average over the limit"):
        found(json.dumps({"text": "a" * 5000, "label": [[0, 5000, "x"]]}))


def test_importing_is_light():
    code = "import sys, deepexhaustive.formats; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "regex", "rich", "chainer", "defusedxml"} & set(loaded)


@pytest.mark.parametrize(
    ("module", "limit", "content"),
    [
        (input_file, "MAX_WHOLE_BYTES", "a\tO\n" * 300),
        (input_file, "MAX_WHOLE_LINES", "a\tO\n" * 1001),
        (xml_elements, "MAX_RECORD", "<set><article>" + "a" * 200_000),
        (xml_elements, "MAX_TAG", '<set a="' + "a" * 200_000),
        (xml_elements, "MAX_ELEMENTS", "<set><article>" + "<a/>" * 1001),
    ],
    ids=range(5),
)
def test_limits_of_columns_and_xml_are_never_skipped(save, monkeypatch, module, limit, content):
    monkeypatch.setattr(module, limit, 1000)
    with pytest.raises(Error, match="limit of 1,000"):
        read(save(content), skip_bad=True)
