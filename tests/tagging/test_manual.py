"""The examples of docs/tagging.md run, and the README's way from PubMed to a sheet."""

import csv
import shlex
import shutil
from dataclasses import replace
from glob import glob
from pathlib import Path

import pytest

from deepexhaustive import read, write
from deepexhaustive.recipes import load_recipe
from tests import manual, toy

PAGE = manual.page("tagging.md")
COMMANDS = manual.examples(PAGE, "sh").splitlines()
TEXT = "The IL-2 gene is active in T cells. It binds NF-kappa B."


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch, toy_model):
    """The files that the examples name, and a recipe that trains on them in a moment."""

    def quick(*arguments, **changes):
        recipe = load_recipe(*arguments, **changes)
        small = {"lstm_units": 16, "epochs": 1, "min_epoch_steps": 1}
        return replace(recipe, settings=replace(recipe.settings, **small))

    pytest.importorskip("pyarrow")
    monkeypatch.setattr("deepexhaustive.own_data.train.load_recipe", quick)
    monkeypatch.setattr("deepexhaustive.devices.available_cores", lambda: 1)
    monkeypatch.chdir(tmp_path)
    shutil.copytree(toy_model, "my-model")
    for seed, name in enumerate(("train", "dev")):
        write(toy.documents(20, seed), f"{name}.conll")
    Path("new").mkdir()
    for name in ("paper.txt", "abstracts.txt", "new/a.txt", "new/b.txt"):
        Path(name).write_text(f"{TEXT}\n" * 6)
    Path("pubmed-search.txt").write_text(
        "PMID- 1\nTI  - BRCA1 mutations in breast cancer.\nAB  - They were found in 12 patients.\n"
    )
    Path("terms.csv").write_text("term,type\nbreast cancer,Disease\n")
    Path("Gene.tsv").write_text("HGNC ID\tApproved symbol\tAlias symbols\nHGNC:1\tBRCA1\tfound\n")
    Path("abstracts.csv").write_text(f"pmid,abstract,year\n7,{TEXT},1999\n")
    Path("trials.jsonl").write_text(f'{{"nct": "N1", "summary": "{TEXT}"}}\n')


def run(cli, lines):
    for line in lines:
        command, _, file = line.partition(" > ")
        piped, _, command = command.rpartition(" | ")
        words = [name for word in shlex.split(command) for name in sorted(glob(word)) or [word]]  # noqa: PTH207
        result = cli(*words[1:], input=shlex.split(piped)[1] if piped else None)
        assert result.exit_code == 0, (line, result.stderr)
        if file:
            Path(file).write_bytes(result.stdout_bytes)


def test_the_commands_run(cli):
    run(cli, [line for line in COMMANDS if "biored" not in line])
    assert [document.id for document in read("to-correct")] == ["a", "b"]
    assert read("tagged.jsonl")[0].fields == {"year": "1999"}
    mine = Path("mine.csv").read_text(encoding="utf-8").splitlines()
    assert mine[1:] == ["BRCA1,Gene,1,1,BRCA1,1"]
    assert Path("my-model-2/model.safetensors").exists()


def test_a_saved_search_becomes_a_sheet_of_genes_and_diseases(cli):
    lines = [line for line in COMMANDS if "biored" in line]
    (recipe,) = [line for line in lines if "top.csv" in line]
    assert recipe in manual.page("../README.md")
    run(cli, lines)
    rows = list(csv.reader(Path("top.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert rows[1:] == [
        ["BRCA1", "Gene", "1", "1", "BRCA1", "1"],
        ["breast cancer", "Disease", "1", "1", "breast cancer", "1"],
    ]


def test_the_python_runs():
    pytest.importorskip("spacy"), pytest.importorskip("pandas")
    exec(manual.examples(PAGE, "python"), names := {})
    assert set(names["frame"].year) == {"1999"}
    assert len(names["doc"].spans["sc"]) > 1
