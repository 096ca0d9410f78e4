"""`--types` in each command but `train`, and `types` in Python."""

import json
from pathlib import Path

import pytest

from deepexhaustive import Error, Tagger, compare, evaluate, read, score, write
from deepexhaustive.documents import from_tokens
from deepexhaustive.type_selection import TypeSelection
from tests import toy

TEXT = "the Myc gene binds Ras"


def typed(*types):
    return [from_tokens("d", [(["a"] * len(types), [(k, k + 1, t) for k, t in enumerate(types)])])]


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(typed("Gene", "Family", "Disease"), "gold.jsonl")
    write(typed("Family", "Gene", "Gene"), "mine.jsonl")


@pytest.mark.parametrize("types", ["Gene, Family=Gene", ["Family=Gene"], {"Family": "Gene"}])
def test_types_are_kept_and_renamed_on_both_sides(types):
    assert [m.type for m in read("gold.jsonl", types=types)[0].mentions] == ["Gene", "Gene"]
    report = score("gold.jsonl", "mine.jsonl", types=types)
    assert (report.overall.gold, report.overall.predicted, report.overall.correct) == (2, 3, 2)
    comparison = compare("gold.jsonl", "mine.jsonl", "gold.jsonl", types=types)
    assert (comparison.a.by_seed, comparison.b.f) == ((report.overall,), 100)
    assert all("|types:Family=Gene,Gene|" in each.signature for each in (report, comparison))
    assert "types" not in score("gold.jsonl", "mine.jsonl").signature


@pytest.mark.parametrize(
    "command",
    [
        "stats gold.jsonl",
        "convert gold.jsonl - --to counts",
        "score gold.jsonl mine.jsonl",
        "compare gold.jsonl mine.jsonl mine.jsonl",
        "evaluate gold.jsonl --model {model}",
    ],
)
def test_each_command_selects_and_names_a_type_that_is_not_there(cli, toy_model, command):
    arguments = command.format(model=toy_model).split()
    result = cli(*arguments, "--types", "Gene=Renamed,Typo")
    assert "Renamed" in result.stdout
    assert "Disease" not in result.stdout
    assert "--types names Typo" in result.stderr
    assert "--types keeps no type" in cli(*arguments, "--types", "gene").stderr


@pytest.mark.parametrize("output", [(), ("--into", "out"), ("--out", "out")])
def test_tag_refuses_a_selection_of_nothing_before_it_writes(cli, toy_model, output):
    result = cli("tag", "gold.jsonl", "--model", toy_model, "--types", "X", "--to", "csv", *output)
    assert "the model has DNA, protein" in result.stderr
    assert (result.exit_code, result.stdout, Path("out").exists()) == (1, "", False)


def test_a_selection_changes_no_mention_that_it_keeps(cli, toy_model, caplog):
    tagger = Tagger.load(toy_model)
    for flat in (False, True):
        expected = [m for m in tagger.tag(TEXT, flat=flat) if m.type == "protein"]
        assert tagger.tag(TEXT, flat=flat, types="protein,RNA") == expected
    assert len(caplog.messages) == 1
    result = cli("tag", "--model", toy_model, "--types", "DNA=Gene", input=TEXT)
    assert [m["type"] for m in json.loads(result.stdout)["mentions"]] == ["Gene"]
    with pytest.raises(Error, match="types must be names"):
        tagger.tag(TEXT, types="")


def test_a_protein_is_scored_as_a_gene(toy_model, caplog):
    write(toy.documents(10, 4), "toy.jsonl")
    report = evaluate(read("toy.jsonl", types="protein=Gene"), toy_model, types="protein=Gene")
    assert list(report.by_type) == ["Gene"]
    assert report.overall.f > 95
    assert "types:Gene,protein=Gene" in report.signature
    assert "type" not in caplog.text


@pytest.mark.parametrize("types", ["DNA", "G#DNA"])
def test_a_type_is_named_as_either_side_spells_it(types):
    report = score(typed("G#DNA", "G#RNA"), typed("DNA", "DNA"), types=types)
    assert (report.overall.gold, report.overall.correct) == (1, 1)


def test_a_selection_of_many_types_is_not_rebuilt_for_each_document():
    selection = TypeSelection.parse([f"T{k}" for k in range(3000)])
    assert selection.names is selection.names


def test_stats_counts_the_tokens_that_training_reads(cli):
    write([from_tokens("d", [(["Mr.", "Darcy", "left"], [(0, 2, "PER")])])], "a.conll")
    counts = json.loads(cli("stats", "a.conll", "--json").stdout)
    assert (counts["lengths"], counts["coverage"]) == ([0, 0, 1], [0, 0, 100])


@pytest.mark.parametrize("prefix", ["", "G#"])
def test_evaluate_selects_among_a_dictionarys_terms_as_tag_does(toy_model, prefix):
    tagger = Tagger.load(toy_model, dictionary={"Myc": "Drug"})
    spans = [(1, 2, f"{prefix}protein"), (4, 5, f"{prefix}protein")]
    gold = [from_tokens("d", [(TEXT.split(), spans)])]
    tagged = score(gold, tagger.tag_documents(gold, types="protein"))
    assert evaluate(gold, tagger, types="protein").overall == tagged.overall
    assert tagged.overall.f == 100
