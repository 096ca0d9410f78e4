"""The examples of docs/tagging.md run."""

import re
import shlex
import shutil
from dataclasses import replace
from glob import glob
from pathlib import Path

import pytest

from deepexhaustive import read, write
from deepexhaustive.settings import load_recipe
from tests import toy

PAGE = (Path(__file__).parents[2] / "docs" / "tagging.md").read_text(encoding="utf-8")
TEXT = "The IL-2 gene is active in T cells. It binds NF-kappa B."


def examples(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL))


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch, toy_model):
    """The files that the examples name, and a recipe that trains on them in a moment."""

    def quick(*arguments, **changes):
        recipe = load_recipe(*arguments, **changes)
        small = {"lstm_units": 16, "epochs": 1, "min_epoch_steps": 1}
        return replace(recipe, settings=replace(recipe.settings, **small))

    pytest.importorskip("pyarrow")
    monkeypatch.setattr("deepexhaustive.training.train.load_recipe", quick)
    monkeypatch.setattr("deepexhaustive.devices.available_cores", lambda: 1)
    monkeypatch.chdir(tmp_path)
    shutil.copytree(toy_model, "my-model")
    for seed, name in enumerate(("train", "dev", "german")):
        write(toy.documents(20, seed), f"{name}.conll")
    Path("new").mkdir()
    for name in ("paper.txt", "abstracts.txt", "german.txt", "new/a.txt", "new/b.txt"):
        Path(name).write_text(f"{TEXT}\n" * 6)
    Path("abstracts.csv").write_text(f"pmid,abstract,year\n7,{TEXT},1999\n")
    Path("trials.jsonl").write_text(f'{{"nct": "N1", "summary": "{TEXT}"}}\n')


def test_the_commands_run(cli):
    for line in examples("sh").splitlines():
        command, _, file = line.partition(" > ")
        piped, _, command = command.rpartition(" | ")
        words = [name for word in shlex.split(command) for name in sorted(glob(word)) or [word]]  # noqa: PTH207
        result = cli(*words[1:], input=shlex.split(piped)[1] if piped else None)
        assert result.exit_code == 0, (line, result.stderr)
        if file:
            Path(file).write_bytes(result.stdout_bytes)
    assert [document.id for document in read("to-correct")] == ["a", "b"]
    assert read("tagged.jsonl")[0].fields == {"year": "1999"}
    assert Path("my-model-2/model.safetensors").exists()


def test_the_python_runs():
    pytest.importorskip("spacy"), pytest.importorskip("pandas")
    exec(examples("python"), names := {})
    assert set(names["frame"].year) == {"1999"}
    assert len(names["doc"].spans["sc"]) > 1
