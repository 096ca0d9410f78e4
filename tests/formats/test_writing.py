import csv
import io
import os
import random
import re
import sys
from dataclasses import replace

import pytest

from deepexhaustive.documents import Document, Mention
from deepexhaustive.errors import Error
from deepexhaustive.formats import read, write
from deepexhaustive.formats.registry import SUFFIXES

GAPPED = Document("g", "B and T cells", (Mention(0, 13, "c", "B cells", None, ((0, 1), (8, 13))),))


def marked(text, *spans, id="d"):
    return Document(id, text, tuple(Mention(a, b, type_, text[a:b]) for a, b, type_ in spans))


@pytest.fixture
def printed(capsys):
    def printed(documents, format):
        write(documents, "-", format)
        return capsys.readouterr().out

    return printed


@pytest.mark.parametrize("name", ["a.jsonl", "a.JSONL.gz"])
def test_json_lines_hold_everything(tmp_path, nested, name, caplog):
    documents = [nested, GAPPED, marked("\0\u2028\ud800😀\r\n", (2, 4, "x"), id=""), marked("")]
    write(iter(documents), tmp_path / name)
    assert read(tmp_path / name) == documents
    assert not caplog.messages


@pytest.mark.parametrize("format", ["brat", "pubtator", "columns"])
def test_mentions_survive_a_round_trip(tmp_path, format):
    rng = random.Random(1)
    words = ["Tbx5", "µ", "#", '"', "O", "|", "😀", "7"]
    documents = []
    for number in range(40):
        text = " ".join(rng.choices(words, k=8))
        tokens = [match.span() for match in re.finditer(r"\S+", text)]
        pairs = (sorted(rng.choices(tokens, k=2)) for _ in range(4))
        spans = {(a[0], b[1], rng.choice(["x", "y-z"])) for a, b in pairs}
        documents.append(marked(text, *spans, id=f"{number:02}"))
    write(documents, path := tmp_path / f"out{SUFFIXES[format]}")
    assert [(d.text, set(d.mentions)) for d in read(path)] == [
        (d.text, set(d.mentions)) for d in documents
    ]


def test_columns_have_one_width_with_the_innermost_first(printed, nested):
    lines = printed([marked("Flat"), nested], "columns").split("\n")
    assert lines[:3] == ["-DOCSTART-\tO\tO", "", "Flat\tO\tO"]
    assert lines[6:8] == ["Tbx5\tB-protein\tB-DNA", "promoter\tO\tI-DNA"]


@pytest.mark.parametrize("format", ["pubtator", "columns"])
def test_a_lost_mention_is_counted(printed, format, caplog):
    printed([GAPPED], format)
    assert re.search(r"1 discontinuous|discontinuous mentions \(1\)", caplog.text)


def test_brackets(printed, nested):
    crossing = marked("a b c", (0, 3, "x"), (2, 5, "y"))
    assert printed([nested, GAPPED, crossing], "brackets").splitlines() == [
        "[[Tbx5]protein promoter]DNA binds µ-opioid. Yes.",
        "[B]c… and T [cells]c",
        "[a [b]y…]x[ c]y",
    ]


def test_a_terminal_gets_our_colours_and_not_the_text_s(printed, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.delenv("NO_COLOR", raising=False)
    document = marked("\x1b[2Ja", (4, 5, "\x1b[2J"))
    assert "\x1b[1m" in printed([document], "brackets")
    for format in ("brackets", "pubtator", "tsv", "jsonl"):
        assert "\x1b[2J" not in printed([document], format)


def test_html_nests_and_escapes(printed, nested):
    page = printed([nested, marked("<script>", (0, 8, '"><b'), id="<script>")], "html")
    assert re.search('data-type="DNA"[^>]*><mark[^>]*>Tbx5</mark> promoter</mark>', page)
    assert "<script" not in page
    assert "><b&" not in page
    assert page.count("&lt;script&gt;") == 2


def test_tsv_cells_are_never_formulas(printed):
    document = marked('=1+1 "a\tb', (0, 4, "@x"), (5, 9, "y"), id="-1")
    assert list(csv.reader(io.StringIO(printed([document], "tsv")), delimiter="\t"))[1:] == [
        ["'-1", "0", "4", "'@x", "'=1+1", "", ""],
        ["'-1", "5", "9", "y", '"a b', "", ""],
    ]


def test_ids_stay_inside_the_folder(tmp_path):
    ids = ["../up", str(tmp_path / "abs"), "..", "", "a", "A", "a", "é" * 300, "x\0"]
    write([marked(str(n), id=id_) for n, id_ in enumerate(ids)], tmp_path / "out", "brat")
    assert {path.parent.name for path in tmp_path.rglob("*") if path.is_file()} == {"out"}
    assert sorted(d.text for d in read(tmp_path / "out")) == list("012345678")


def test_brat_never_replaces_another_text(save, tmp_path, nested):
    mine = save("My notes", "a.txt")
    with pytest.raises(Error, match="contains another text"):
        write([nested], tmp_path / "a.ann")
    assert [path.read_text() for path in tmp_path.iterdir()] == [mine.read_text()] == ["My notes"]


@pytest.mark.parametrize("format", SUFFIXES)
def test_a_failure_leaves_the_earlier_output(tmp_path, nested, format):
    def failing():
        yield replace(nested, mentions=())
        raise Error("stop")

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    write([nested], path := tmp_path / f"out{SUFFIXES[format]}")
    before = contents()
    with pytest.raises(Error, match="stop"):
        write(failing(), path)
    assert contents() == before


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as end:
        write([marked("a")], pipe, "brackets")
        assert end.read() == "a\n"


def test_a_file_that_was_read_may_be_written_again(tmp_path, nested):
    write([nested], path := tmp_path / "a.jsonl")
    write([*read(path), GAPPED], path)
    assert read(path) == [nested, GAPPED]


def test_brat_replaces_its_own_annotations_and_not_corrected_ones(tmp_path):
    folder, plain, tagged = tmp_path / "br", marked("ab"), marked("ab", (0, 1, "x"))
    for document in (plain, tagged):
        write([document], folder, "brat")
        assert read(folder) == [document]
    (folder / "d.ann").write_text("T1\ty 0 2\tab\n")
    with pytest.raises(Error, match=r"d\.ann: was edited"):
        write([marked("new", id="e"), tagged], folder, "brat")
    assert read(folder) == [marked("ab", (0, 2, "y"))]


def test_a_nul_in_a_path_is_an_error(nested):
    with pytest.raises(Error, match="NUL"):
        write([nested], "a\0.jsonl")


@pytest.mark.parametrize("format", ["spert", "w2ner", "lu-roth"])
def test_layouts_of_other_systems(tmp_path, nested, format):
    write([nested], path := tmp_path / "out", format)
    first, second = read(path)
    assert (first.text, second.text) == ("Tbx5 promoter binds µ-opioid .", "Yes .")
    assert {m.text for m in first.mentions} == {"Tbx5", "Tbx5 promoter"}


def test_gzip_holds_neither_a_name_nor_a_time(tmp_path, nested):
    write([nested], tmp_path / "a.jsonl.gz")
    assert (tmp_path / "a.jsonl.gz").read_bytes()[3:8] == bytes(5)


def test_a_type_s_colour_in_a_terminal_depends_on_no_other_type(printed, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.delenv("NO_COLOR", raising=False)
    types = ["protein", "DNA", "RNA", "cell_line", "cell_type"]
    documents = [marked("a", (0, 1, type_)) for type_ in types]
    lines = printed(documents, "brackets").splitlines()
    assert printed(documents[::-1], "brackets").splitlines() == lines[::-1]
    assert len({line.partition("m")[0] for line in lines}) == len(types)
