import json
import subprocess
import sys
from pathlib import Path

import pytest

from deepexhaustive import read, write
from deepexhaustive.documents import from_tokens
from tests import toy


@pytest.fixture
def command(toy_model):
    return [sys.executable, "-m", "deepexhaustive", "tag", "--model", toy_model, "--device", "cpu"]


def test_standard_input_becomes_json_lines(cli, toy_model):
    result = cli("tag", "--model", toy_model, "--lines", input="the Myc gene\r\n\r\na Ras\r\n")
    found = [json.loads(line)["mentions"] for line in result.stdout.splitlines()]
    assert [[m["text"] for m in mentions] for mentions in found] == [
        ["Myc gene", "Myc"],
        [],
        ["Ras"],
    ]


def test_columns_can_be_read_back(cli, toy_model, tmp_path):
    result = cli("tag", "--model", toy_model, "--to", "columns", input="the Myc gene")
    (tmp_path / "out").write_text(result.stdout)
    assert {m.text for m in read(tmp_path / "out")[0].mentions} == {"Myc", "Myc gene"}


def test_a_line_is_answered_before_the_next_is_typed(command):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "--lines"], **pipes) as process:
        for name in ("Myc", "Ras"):
            print("the", name, file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["mentions"][0]["text"] == name


def test_a_small_input_does_not_load_the_compiler(command):
    timed = [command[0], "-X", "importtime", *command[1:]]
    result = subprocess.run(timed, input="a Ras", capture_output=True, text=True, check=True)
    assert "chainer" in result.stderr
    assert "numba" not in result.stderr


def test_a_closed_pipe_ends_quietly(command):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as process:
        process.stdout.close()
        assert process.communicate(b"a Ras")[1] == b""


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_one_line(command):
    with Path("/dev/full").open("w") as full:
        result = subprocess.run(command, input=b"a Ras", stdout=full, stderr=subprocess.PIPE)
    assert (result.returncode, result.stderr) == (1, b"Error: No space left on device\n")


def test_appending_to_the_input_is_refused(command, tmp_path):
    (path := tmp_path / "in.txt").write_text("a Ras\n")
    with path.open("a") as output:
        result = subprocess.run([*command, path], stdout=output, stderr=subprocess.PIPE)
    assert b"would overwrite the input" in result.stderr
    assert path.read_text() == "a Ras\n"


def test_evaluate_counts_what_the_model_cannot_find(cli, toy_model, tmp_path):
    long = from_tokens("long", [(["the"] * 9, [(0, 9, "phrase")])])
    write([*toy.documents(5, 3), long], tmp_path / "gold.jsonl")
    result = cli("evaluate", tmp_path / "gold.jsonl", "--model", toy_model, "--json")
    report = json.loads(result.stdout)
    assert report["overall"]["gold"] == report["overall"]["correct"] + 1
    assert "vectors:toy#0" in report["signature"]
    assert "1 longer than the region size of 4 tokens (counted as missed)" in result.stderr
    assert "does not know the types 'phrase'" in result.stderr


def test_a_table_keeps_its_fields(cli, toy_model):
    table = "key;summary;year\nk1;the Myc gene;1999\nbad\n"
    flags = ("--text-field", "summary", "--id-field", "key", "--skip-bad")
    result = cli("tag", "--model", toy_model, *flags, input=table)
    record = json.loads(result.stdout)
    assert (record["id"], record["year"], len(record["mentions"])) == ("k1", "1999", 2)
    assert "skipped 1 bad record" in result.stderr


def test_several_fields_of_text_are_joined(cli, toy_model):
    flags = ("--text-field", "aim", "--text-field", "result")
    result = cli("tag", "--model", toy_model, *flags, input="result,aim\na Ras,the Myc\n")
    assert json.loads(result.stdout)["text"] == "the Myc\n\na Ras"


def test_paragraphs_are_split_into_sentences(cli, toy_model):
    text = "Myc binds. Ras binds.\nJun"
    result = cli("tag", "--model", toy_model, "--paragraphs", "--to", "spert", input=text)
    assert [sentence["orig_id"] for sentence in json.loads(result.stdout)] == ["1", "1", "2"]


@pytest.mark.parametrize(
    ("names", "content", "flags", "ids"),
    [
        ("a.txt b.txt", "a Ras\nthe Myc\n", ["--paragraphs"], "a.txt:1 a.txt:2 b.txt:1 b.txt:2"),
        ("y1/n.txt y2/n.txt", "a Ras", ["--lines"], "y1/n.txt:1 y2/n.txt:1"),
        ("y1/n.txt y2/n.txt", "a Ras", [], "y1/n y2/n"),
        ("a.txt b.txt", "a Ras", [], "a b"),
        ("a.csv b.csv", "id,text\n{k}0,a Ras\n7,a Myc\n", [], "10 7 20 b.csv:7"),
    ],
)
def test_documents_of_different_inputs_have_different_ids(
    cli, toy_model, tmp_path, names, content, flags, ids
):
    inputs = [tmp_path / name for name in names.split()]
    for k, path in enumerate(inputs, 1):
        path.parent.mkdir(exist_ok=True)
        path.write_text(content.format(k=k))
    result = cli("tag", *inputs, "--model", toy_model, *flags)
    assert [json.loads(line)["id"] for line in result.stdout.splitlines()] == ids.split()


def test_many_inputs_go_into_one_brat_folder_whose_corrections_are_safe(cli, toy_model, tmp_path):
    inputs = [tmp_path / "a.txt", tmp_path / "b.txt"]
    for path in inputs:
        path.write_text("the Myc gene")
    arguments = ("tag", *inputs, "--model", toy_model, "--into", f"{tmp_path}/brat/")
    assert cli(*arguments).exit_code == 0
    names = {path.name for path in (tmp_path / "brat").glob("[!.]*")}
    assert names == {"a.ann", "a.txt", "b.ann", "b.txt", "annotation.conf"}
    (tmp_path / "brat" / "a.ann").write_text("")
    assert "a.ann: was edited" in cli(*arguments).stderr
    assert not (tmp_path / "brat" / "a.ann").read_text()
