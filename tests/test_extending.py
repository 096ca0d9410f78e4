"""The edits of docs/development.md are made in a copy of the package, where its commands run."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from deepexhaustive import read, train, write
from deepexhaustive.runtime.tensors import open_tensors
from tests import manual, toy

ROOT = Path(__file__).parents[1]
PAGE = manual.section("development.md", "Extending")
RUN_COMMANDS = """
import json, sys
import deepexhaustive.cli.main, reproduce.__main__
for words in json.loads(sys.argv[1]):
    if words[0] == "deepexhaustive":
        deepexhaustive.cli.main.main(words[1:], standalone_mode=False)
    else:
        reproduce.__main__.main(words[3:], standalone_mode=False)
"""


def new_files():
    return dict(block.removeprefix("# ").split("\n", 1) for block in manual.blocks(PAGE, "python"))


def apply(diff, folder):
    name, *lines = diff.removeprefix("--- ").splitlines(keepends=True)
    path, before = folder / name.strip(), "".join(x[1:] for x in lines if x[0] != "+")
    after = "".join(line[1:] for line in lines)
    text = path.read_text(encoding="utf-8").replace(after, before)
    assert text.count(before) == 1, name
    path.write_text(text.replace(before, after), encoding="utf-8")


@pytest.fixture(scope="module")
def folder(tmp_path_factory, toy_model):  # toy_model compiles the kernels, which are copied too
    folder = tmp_path_factory.mktemp("checkout")
    for package in ("deepexhaustive", "reproduce"):
        shutil.copytree(ROOT / package, folder / package)
    for name, code in new_files().items():
        (folder / name).write_text(code, encoding="utf-8")
    for diff in manual.blocks(PAGE, "diff"):
        apply(diff, folder)
    for seed, name in enumerate(("train", "test")):
        write(toy.documents(20, seed), folder / f"{name}.conll")
    train(folder / "train.conll", folder / "plain", recipe="paper", epochs=2)  # before the edits
    (folder / "tagged.txt").write_text("[IL-2](protein) binds [T cells](cell).\r\n\r\n")

    commands = json.dumps(list(map(shlex.split, manual.examples(PAGE, "sh").splitlines())))
    done = subprocess.run(
        [sys.executable, "-c", RUN_COMMANDS, commands],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": str(folder)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "fused kernel" not in done.stderr
    assert "reusing the finished run in plain" in done.stderr
    return folder


def weights(folder, name):
    with open_tensors(folder / name / "model.safetensors", "model") as (_, arrays):
        return arrays


def test_the_new_head_is_trained(folder):
    assert weights(folder, "linked")["weights/head/around/b"].any()


def test_the_new_settings_take_effect(folder):
    plain, decayed, frozen = (weights(folder, name) for name in ("plain", "decayed", "frozen"))
    name = "weights/lstm/0/w4"
    assert (decayed[name] ** 2).sum() < 0.99 * (plain[name] ** 2).sum()
    with open_tensors(folder / "frozen" / "checkpoint.safetensors", "checkpoint") as (_, state):
        assert not state["adam-m/words/W"].any()
    assert (frozen["weights/words/W"] != plain["weights/words/W"]).any()


def test_the_new_corpus_is_split(folder):
    sizes = [
        sum(len(document.sentences) for document in read(folder / "exported" / f"{name}.jsonl"))
        for name in ("train", "dev")
    ]
    assert sizes == [16, 4]


def test_the_new_format_is_read(folder):
    (document,) = read(folder / "tagged.jsonl")
    assert [(m.text, m.type) for m in document.mentions] == [
        ("IL-2", "protein"),
        ("T cells", "cell"),
    ]
