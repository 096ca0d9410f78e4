"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

from deepexhaustive import read, write
from deepexhaustive.cli.main import main
from deepexhaustive.recipes import load_recipe
from experiments import demo
from tests import manual, toy

ROOT = Path(__file__).parents[1]
PAGES = sorted(manual.DOCS.rglob("*.md"))
README, GUIDE = manual.page("../README.md"), manual.page("training.md")


@pytest.fixture
def users_folder(tmp_path, monkeypatch):
    """The files that the examples name, and a recipe that trains on them in a moment."""

    def quick(*arguments, **changes):
        recipe = load_recipe(*arguments, **changes).changed({"epochs": 1, "min_epoch_steps": 5})
        return replace(recipe.changed({"lstm_units": 16}), init=None)

    monkeypatch.setattr("deepexhaustive.own_data.train.load_recipe", quick)
    monkeypatch.setattr("deepexhaustive.recipes.load_recipe", quick)
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("train", "dev", "test", "new")):
        write(toy.documents(20, seed), f"{name}.conll")
    Path("abstracts.txt").write_text("The IL-2 gene is active in T cells.\n" * 6)
    return tmp_path


def test_the_commands_of_the_guide_run(cli, users_folder):
    lines = manual.examples(GUIDE, "sh").splitlines()
    for line in lines:
        piped, _, command = line.partition(" > ")[0].rpartition(" | ")
        text = shlex.split(piped)[1] if piped else None
        result = cli(*shlex.split(command)[1:], input=text)
        assert (result.exit_code, bool(result.stdout)) == (0, True), (line, result.stderr)
    assert (users_folder / "my-model-3" / "model.safetensors").exists()


def test_the_python_of_the_guide_runs(users_folder):
    for block in manual.blocks(README + GUIDE, "python"):
        exec(block, {})
    assert len(read("predicted.jsonl")) == 20


def test_the_demo_finds_nested_mentions_in_a_new_sentence(capsys):
    assert all(demo.NEW_SENTENCE not in document.text for document in demo.read_sample())
    demo.main()
    assert "[[STAT4]protein promoter]DNA" in capsys.readouterr().out


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", README, re.MULTILINE)
    assert sorted(listed) == [page.name for page in PAGES]


def test_the_reference_names_every_flag():
    reference = manual.section("reference.md", "Commands")
    commands = [main.get_command(None, name) for name in main.list_commands(None)]
    flags = {flag for command in commands for option in command.params for flag in option.opts}
    named = set(re.findall(r"--\w[\w-]*", reference)) - {"--help"}
    assert {flag for flag in flags if flag.startswith("--")} == named


@pytest.mark.parametrize("page", [*sorted(ROOT.glob("*.md")), *PAGES], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
