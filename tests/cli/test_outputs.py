"""No command destroys a model, an input or a person's edits."""

import errno
import os
import shutil
import stat
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from safetensors.numpy import save_file

from deepexhaustive import Error, read, write
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.runtime.files import replacing
from deepexhaustive.runtime.tensors import save_tensors
from deepexhaustive.vectors.loading import open_vectors
from reproduce import export
from tests import toy
from tests.reproduce.conftest import register_corpus


@pytest.fixture(autouse=True)
def project(tmp_path, toy_model, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(toy_model, "m")
    Path("a.txt").write_text("the Myc gene binds Ras\n")
    write(toy.documents(2), "gold.jsonl")
    write(toy.documents(2), "br", "brat")


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def some(pattern):
    return min(Path().glob(pattern))


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("vectors a.txt --out m/model.safetensors", "a model"),
        ("vectors a.txt --out bert.safetensors", "a model"),
        ("tag a.txt --model m --into m/model.safetensors --to jsonl", "a model"),
        ("convert gold.jsonl renamed.jsonl", "a checkpoint"),
        ("convert gold.jsonl m/record.json.xz", "a training record"),
        ("score gold.jsonl gold.jsonl --html model.html", "a model"),
        ("evaluate gold.jsonl --model m --html link.html", "the input"),
        ("score br gold.jsonl --html hard-link.html", "the input"),
        ("vectors gold.jsonl --keep a.txt --out a.txt", "the input"),
        ("vectors br --out {text}", "the input"),
        ("convert {annotations} {text} --to jsonl", "the input"),
        ("convert br br", "the input"),
    ],
)
def test_models_and_inputs_are_refused_as_outputs(cli, command, cause):
    save_file({"w": np.ones(1)}, "bert.safetensors")
    save_tensors(Path("renamed.jsonl"), "checkpoint", {}, {})
    Path("model.html").symlink_to("m/model.safetensors")
    Path("link.html").symlink_to("gold.jsonl")
    Path("hard-link.html").hardlink_to("gold.jsonl")
    before = contents()
    result = cli(*command.format(text=some("br/*.txt"), annotations=some("br/*.ann")).split())
    assert result.exit_code == 1
    assert f"would overwrite {cause}" in result.stderr
    assert contents() == before


def test_vectors_that_only_the_model_names_are_an_input(cli):
    saved = SavedModel.load(model := Path("m/model.safetensors"))
    Path("v.txt").write_text(vectors := "the" + " 1" * saved.encoder.vectors.size)
    encoder = replace(saved.encoder, vectors=open_vectors("v.txt"))
    replace(saved, encoder=encoder).save(model, embed_vectors=False)
    result = cli("tag", "a.txt", "--model", "m", "--into", "v.txt", "--to", "jsonl")
    assert "would overwrite the input" in result.stderr
    assert Path("v.txt").read_text() == vectors


def test_write_does_not_replace_a_model():
    before = contents()
    with pytest.raises(Error, match="would overwrite a model"):
        write(toy.documents(1), "m/model.safetensors", "jsonl")
    assert contents() == before


def test_a_new_model_replaces_a_link_and_not_the_linked_model():
    Path("link").symlink_to("m/model.safetensors")
    before = Path("link").read_bytes()
    save_tensors(Path("link"), "model", {}, {})
    assert Path("m/model.safetensors").read_bytes() == before != Path("link").read_bytes()


@pytest.mark.parametrize(
    "command",
    [
        "convert gold.jsonl m/out.html",
        "tag a.txt --model m --into m/out.html",
        "evaluate br --model m --html m/out.html",
    ],
)
def test_an_ordinary_file_is_replaced_through_a_link_and_keeps_its_mode(cli, command):
    (page := Path("page")).write_text("old")
    Path("m/out.html").symlink_to("../page")
    page.chmod(0o444)
    assert "is read-only" in cli(*command.split()).stderr
    assert page.read_text() == "old"
    page.chmod(0o600)
    assert cli(*command.split()).exit_code == 0
    assert "<html" in page.read_text()
    assert stat.S_IMODE(page.stat().st_mode) == 0o600


def test_a_file_in_a_folder_keeps_its_mode_too(cli):
    command = ("tag", "a.txt", "--model", "m", "--out", "o")
    cli(*command)
    (output := Path("o/a.txt.jsonl")).chmod(0o444)
    assert "is read-only" in cli(*command, "--flat").stderr
    assert len(read(output)[0].mentions) == 3
    output.chmod(0o600)
    assert cli(*command, "--flat").exit_code == 0
    assert (len(read(output)[0].mentions), stat.S_IMODE(output.stat().st_mode)) == (2, 0o600)


def test_convert_keeps_corrections(cli):
    assert cli("convert", "gold.jsonl", "br/").exit_code == 0
    some("br/*.ann").write_text("")
    before = contents()
    assert "was edited" in cli("convert", "gold.jsonl", "br/").stderr
    assert contents() == before


@pytest.mark.parametrize(("format", "pattern"), [("jsonl", "*.jsonl"), ("brat", "*/*.ann")])
def test_export_replaces_only_an_earlier_export(monkeypatch, format, pattern):
    def run(sentences):
        corpus = Corpus("GENIA", "alphanumeric", *[toy.examples(sentences, sentences)] * 3)
        register_corpus(monkeypatch, "genia", corpus)
        arguments = ["genia", "data", "--to", format]
        return CliRunner().invoke(export.main, arguments, catch_exceptions=False)

    for sentences in (30, 2):
        assert run(sentences).exit_code == 0
        assert sum(len(d.text.splitlines()) for d in read(f"data/train.{format}")) == sentences
    max(Path("data").glob(pattern)).write_text("mine")
    before = contents()
    assert "was edited" in run(3).stderr
    assert contents() == before


@pytest.mark.parametrize("format", ["jsonl", "brat"])
def test_a_failure_at_any_step_loses_nothing_and_a_rerun_mends_it(cli, monkeypatch, format):
    command = ("tag", "a.txt", "--model", "m", "--out", "o", "--to", format)
    steps_left = 0

    def full_disk_at_last(real):
        def step(*arguments):
            nonlocal steps_left
            if not (steps_left := steps_left - 1):
                raise OSError(errno.ENOSPC, "No space left on device")
            return real(*arguments)

        return step

    for name in ("replace", "fsync"):
        monkeypatch.setattr(os, name, full_disk_at_last(getattr(os, name)))
    for steps in range(1, 100):
        assert cli(*command).exit_code == 0
        steps_left = steps
        if not (result := cli(*command, "--flat")).exit_code:
            break
        assert "No space left" in result.stderr
        assert "unfinished" not in result.stderr
        assert len(read(f"o/a.txt.{format}")[0].mentions) == 3
        assert cli(*command, "--flat").exit_code == 0
        assert len(read(f"o/a.txt.{format}")[0].mentions) == 2
    assert 5 < steps < 99
    assert not list(Path().rglob("*.unfinished"))


@pytest.mark.parametrize("output", ["out.jsonl", "out/"])
def test_a_rerun_removes_the_draft_of_a_killed_command(cli, output):
    command = [sys.executable, "-m", "deepexhaustive", "convert", "-", output]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        while process.poll() is None and not list(Path().rglob("*.unfinished/*")):
            time.sleep(0.01)
        process.kill()
    assert list(Path().rglob("*.unfinished"))
    assert cli("convert", "gold.jsonl", output).exit_code == 0
    assert not list(Path().rglob("*.unfinished"))


def test_a_second_writer_leaves_the_draft_of_one_that_is_alive():
    with replacing(Path("out.jsonl")) as draft:
        draft.write_text("first")
        write(toy.documents(1), "out.jsonl")
    assert Path("out.jsonl").read_text() == "first"
