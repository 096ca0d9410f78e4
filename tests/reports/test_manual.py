"""The examples of scoring in docs/evaluating.md run."""

import shlex
import shutil
from dataclasses import replace
from itertools import product
from pathlib import Path

from deepexhaustive import write
from tests import manual, toy

SECTION = manual.section("evaluating.md", "Scoring a model or a system")
COMPARING = manual.section("evaluating.md", "Comparing two systems")


def test_the_commands_and_the_python_run(cli, toy_model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(toy_model, "my-model")
    gold = toy.documents(30, 3)
    write(gold, "test.conll")
    write([replace(d, mentions=d.mentions[1:]) for d in gold], "baseline.jsonl")

    for name, seed in product(("mine", "baseline"), (1, 2)):
        kept = [replace(d, mentions=d.mentions[seed:]) for d in gold]
        write(kept, f"{name}-seed{seed}.jsonl")

    printed = ""
    for line in manual.examples(SECTION + COMPARING, "sh").splitlines():
        command, _, file = line.partition(" > ")
        result = cli(*shlex.split(command)[1:])
        assert result.exit_code == 0, (line, result.stderr)
        if file:
            Path(file).write_text(result.stdout, encoding="utf-8")
        printed += result.stdout
    assert "A has the higher F" in printed
    assert "B: baseline-seed*.jsonl & 2 &" in Path("comparison.tex").read_text().replace("{*}", "*")
    assert Path("errors.html").read_text(encoding="utf-8").count("<li ") == len(gold)

    exec(manual.examples(SECTION, "python"), {})
    assert capsys.readouterr().out.count("missed ") == 5
