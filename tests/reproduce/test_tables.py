"""The paper's tables, from made-up records."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from deepexhaustive import __version__
from reproduce import published, table2
from reproduce.beyond.audit import Audit
from reproduce.beyond.diagnostic import CHOSEN
from reproduce.beyond.report import report_page
from reproduce.experiment import Experiment, Options
from reproduce.paper_table import PaperTable, output
from reproduce.render import terminal
from reproduce.results import Recorded, Results, Row
from reproduce.tables import TABLES

ONE_RIGHT = [(0, 1, "protein", 0.9)]  # P 100, R 20, F 33.3; the usual guesses give 40 for each


def table(reproduce, number, *options):
    return json.loads(reproduce(f"table{number}", "--recorded", "--json", *options).stdout)


def test_every_published_cell_stands_beside_ours_in_the_papers_order(reproduce, everything):
    tables = json.loads(reproduce("tables", "--recorded", "--json").stdout)["tables"]
    for number, found in enumerate(tables, start=1):
        printed = list(getattr(published, f"TABLE{number}").values())
        rows = found["rows"][: len(printed)]
        assert [row["published"] for row in rows] == printed
        assert [bool(row["reproduced"]) for row in rows] == [
            number != 2 or i == 0 for i in range(len(rows))
        ]
    assert len(tables) == 7


def test_seeds_give_a_mean_and_a_deviation(reproduce, commit):
    commit(seed=1)
    commit(seed=2, guesses=ONE_RIGHT)
    both = table(reproduce, 2)
    row = both["rows"][0]
    assert row["reproduced"] == pytest.approx({"p": 70, "r": 30, "f": 36.6667})
    assert row["sd"]["r"] == pytest.approx(14.1421)
    assert row["difference"]["p"] == pytest.approx(70 - 93.2)
    assert (row["seeds"], row["interval"]) == (2, pytest.approx([33.3333, 40]))
    assert both["signature"].startswith(
        "data:GENIA#1|tokens:alphanumeric|vectors:medline#3|recipe:paper|seeds:1,2|version:"
    )
    first = table(reproduce, 2, "--seeds", 1)["rows"][0]
    assert (first["reproduced"]["p"], first["seeds"], first["sd"]) == (40, 1, None)


def test_the_signature_names_an_earlier_release_that_trained_a_run(reproduce, commit):
    commit(environment={"deepexhaustive": __version__})
    assert table(reproduce, 2)["signature"].endswith(f"|seeds:1|version:{__version__}")
    commit(environment={"deepexhaustive": "1.0.0"})
    assert table(reproduce, 2)["signature"].endswith(f"|trained:1.0.0|version:{__version__}")


def test_table_1_counts(reproduce, commit):
    commit()
    ours = {row["name"]: row["reproduced"]["train"] for row in table(reproduce, 1)["rows"]}
    assert list(ours.values()) == [20, 20, 33, 20, 20, 20, 20, 20, 80, 2, 3.8, 60, 40, 100]


def test_each_row_of_an_ablation_reads_its_own_experiment(reproduce, commit):
    commit()
    commit("region-3", guesses=ONE_RIGHT)
    commit("inside", guesses=ONE_RIGHT, converged=False)
    sizes, settings = table(reproduce, 5), table(reproduce, 6)
    assert [(row["reproduced"] or {}).get("p") for row in sizes["rows"]] == [100, None, None, 40]
    assert sizes["rows"][0]["reproduced"]["coverage"] == 80
    assert "Not run: region-6, region-8." in sizes["notes"]
    ours = [(row["reproduced"] or {}).get("p") for row in settings["rows"]]
    assert ours == [None, 40, None, 100, 40]
    assert "not by early stopping: inside seed 1" in " ".join(settings["notes"])


def test_table_7_is_flat_and_also_shows_the_overlaps_kept(reproduce, commit):
    commit("jnlpba")
    overall, kept = table(reproduce, 7)["rows"][5:]
    assert (overall["reproduced"]["f"], kept["reproduced"]["f"]) == (25, 40)


@pytest.mark.parametrize(("number", "experiment"), [(2, "genia"), (7, "jnlpba")])
def test_the_tuned_recipe_is_a_marked_last_row(reproduce, commit, number, experiment):
    commit(experiment)
    commit(experiment, recipe="tuned", guesses=ONE_RIGHT)
    last = table(reproduce, number)["rows"][-1]
    assert "beyond the paper" in last["name"]
    assert "recipe:tuned" in last["signature"]
    assert (last["published"], last["reproduced"]["p"]) == (None, 100)

    tuned = table(reproduce, number, "--recipe", "tuned")
    assert "beyond the paper" in tuned["title"]
    assert tuned["rows"][0 if number == 2 else 5]["reproduced"]["p"] == 100
    assert last["name"] not in [row["name"] for row in tuned["rows"]]
    assert not tuned["claims"]


def test_the_diagnostic_is_extra_and_marked_and_has_runs_of_its_own(reproduce, commit):
    commit(guesses=ONE_RIGHT)
    assert (
        "The diagnostic has no runs for this table." in table(reproduce, 2, "--diagnostic")["notes"]
    )
    commit(recipe="audit")
    plain, asked = table(reproduce, 2), table(reproduce, 2, "--diagnostic")
    assert plain["rows"][0]["diagnostic"] is None
    assert asked["rows"][0]["reproduced"] == plain["rows"][0]["reproduced"]
    assert asked["rows"][0]["diagnostic"]["r"] == 50  # the table's own run would give 25
    assert f"|epochs:{CHOSEN.epochs}|" in asked["diagnostic"]["signature"]
    for format_ in ("text", "latex"):
        text = reproduce("table2", "--recorded", "--diagnostic", "--format", format_).stdout
        assert "not comparable with other papers" in " ".join(text.split())


def test_every_table_has_the_same_hypothesis(reproduce, everything):
    tables = json.loads(reproduce("tables", "--recorded", "--diagnostic", "--json").stdout)
    protocols = [found["diagnostic_protocol"] for found in tables["tables"]]
    assert protocols == [None, *[CHOSEN.protocol.name] * 6]


def test_another_recipes_diagnostic_rescores_its_own_runs(reproduce, commit):
    commit(recipe="audit")
    commit(recipe="tuned", guesses=ONE_RIGHT)
    found = table(reproduce, 2, "--recipe", "tuned", "--diagnostic")
    assert found["rows"][0]["diagnostic"]["r"] == 25
    assert found["diagnostic"]["description"].startswith("the same runs")


@pytest.mark.parametrize(
    ("format_", "line"),
    [
        ("text", "DNA 92.6 58.7 71.8 65.2 100.0 100.0 100.0 RNA"),
        ("text", "DNA +7.4 +41.3 +28.2 100.0–100.0 RNA"),
        ("markdown", "| RNA | 98.8 | 57.1 | 72.4 | 74.7 | 0.0 | 0.0 | 0.0 |"),
        ("latex", r"RNA & $-$98.8 & $-$57.1 & $-$72.4 & 0.0--0.0 \\"),
        ("latex", r"Label & P & R & F & F\&M & P & R & F \\"),
    ],
)
def test_formats(reproduce, commit, format_, line):
    commit()
    text = reproduce("table4", "--recorded", "--format", format_).stdout
    assert line in " ".join(text.split())
    assert "vectors:medline#3" in text


def test_csv_has_one_line_a_cell(reproduce, commit):
    commit()
    text = reproduce("table3", "--recorded", "--format", "csv").stdout
    lines = list(csv.DictReader(text.splitlines()))
    assert len(lines) == 15
    last = [lines[-1][key] for key in ("row", "figure", "published", "reproduced", "difference")]
    assert last == ["All entities", "f", "77.1", "40.0", "-37.1"]


@pytest.mark.parametrize("command", ["tables --diagnostic", "audit"])
def test_everything_fits_80_columns(reproduce, everything, command):
    assert max(map(len, reproduce(*command.split(), "--recorded").stdout.splitlines())) <= 80


def test_latex_is_floats_with_captions_and_distinct_labels(reproduce, everything):
    text = reproduce("tables", "--recorded", "--diagnostic", "--format", "latex").stdout
    labels = set(re.findall(r"\\label\{(.*?)\}", text))
    assert text.count(r"\begin{tabular}") == text.count(r"\caption{") == len(labels)
    assert {f"tab:table{number}" for number in range(1, 8)} < labels
    assert text.startswith("% The preamble needs:\n% \\usepackage{booktabs}")


def test_the_notes_name_a_row_with_more_seeds_than_the_rest(reproduce, everything, commit):
    commit(seed=3)
    text = " ".join(reproduce("table5", "--recorded").stdout.split())
    assert "over 2 seeds (size = 10: 3 seeds)." in text


def test_a_row_with_one_seed_says_so_beside_those_with_a_range(reproduce, everything, commit):
    commit("jnlpba", recipe="tuned")
    text = reproduce("table7", "--recorded", "--format", "markdown").stdout
    assert "| Tuned (beyond the paper) |  |  |  | 25.0–25.0 | – | 1 |" in text


def fresh(record, **changes):
    return Results("paper", changes, {"genia": [record]})


@pytest.mark.parametrize(
    ("guesses", "place"),
    [
        (ONE_RIGHT, "within"),
        ([*ONE_RIGHT, (0, 3, "DNA", 0.9)], "17.1 above"),
        ([*ONE_RIGHT, (1, 3, "DNA", 0.9)], "4.7 below"),
    ],
)
def test_a_fresh_result_is_placed_against_the_recorded_range(commit, make_record, guesses, place):
    commit(seed=1)
    commit(seed=2, guesses=ONE_RIGHT)
    filled = table2.TABLE.fill(fresh(make_record(guesses=guesses)), recorded=Recorded("paper"))
    assert f"33.3–40.0 {place}" in " ".join(output([filled]).written_as("text").split())
    assert output([filled]).data["rows"][0]["within_recorded_range"] == (place == "within")


@pytest.mark.parametrize(("vectors", "is_noted"), [("medline#3", False), ("chiu#7", True)])
def test_a_range_from_other_vectors_says_so(everything, make_record, vectors, is_noted):
    filled = table2.TABLE.fill(fresh(make_record(vectors=vectors)), recorded=Recorded("paper"))
    assert ("The recorded seeds were trained with other word vectors." in filled.notes) == is_noted


def test_other_data_has_no_recorded_range(everything, make_record):
    filled = table2.TABLE.fill(fresh(make_record(data="GENIA#9")), recorded=Recorded("paper"))
    assert filled.rows[0].recorded_range is None


@pytest.mark.parametrize(
    ("changes", "converged", "title", "signed"),
    [
        ({"epochs": 2}, False, "(epochs = 2)", "|epochs:2|"),
        ({"characters": False}, True, "(characters = false)", "|characters:false|"),
        ({"vectors": "none"}, True, "(vectors = none)", "|recipe:paper|seeds:1|"),
        ({}, False, "test set", "|recipe:paper|seeds:1|"),
    ],
)
def test_capped_or_changed_runs_give_no_verdict(make_record, changes, converged, title, signed):
    assert table2.TABLE.fill(fresh(make_record())).findings
    filled = table2.TABLE.fill(fresh(make_record(converged=converged), **changes))
    assert not filled.findings
    assert filled.title.endswith(title)
    assert signed in filled.signature


def test_a_ninth_experiment_in_a_table_without_published_figures(everything, commit):
    commit("ninth", data="JNLPBA#2")
    mine = PaperTable(8, "My own", "Model", [Row("Mine", Experiment("ninth", "jnlpba"), "dev")])
    alone = output([mine.fill(Recorded())]).written_as("text")
    assert "Mine 33.3 20.0 25.0" in " ".join(alone.split())
    report = report_page(Audit([*TABLES, mine], Options(recorded=True)))
    assert "Table 8: My own" in terminal(report)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("table7 --recorded", "no run of the paper recipe is recorded"),
        ("table2 --recorded --seeds 2", "the recorded seeds of paper/genia are 1"),
        ("table2 --recorded --epochs 2", "cannot be used with --recorded"),
        ("table5 --recipe tuned", "Table 5 varies the paper's recipe"),
    ],
)
def test_a_request_that_cannot_be_met_gets_one_line(reproduce, commit, arguments, message):
    commit()
    result = reproduce(*arguments.split(), status=1)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert message in result.stderr


def test_recorded_tables_need_no_corpus_no_heavy_library_and_nothing_beyond(commit, tmp_path):
    commit()
    absent = ["chainer", "numba", "gensim", "matplotlib", "pooch", "jinja2", "reproduce.beyond"]
    script = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({absent}))\n"
        "runpy.run_module('reproduce.tables', run_name='__main__')\n"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "--recorded"],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"DEEPEXHAUSTIVE_DATA": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "Table 7" in done.stdout


@pytest.mark.skipif("DEEPEXHAUSTIVE_DATA" not in os.environ, reason="needs GENIA")
def test_table_1_from_the_real_corpus(reproduce):
    rows = {row["name"]: row for row in json.loads(reproduce("table1", "--json").stdout)["rows"]}
    for name in ("Documents", "Sentences", "Split(%)", "nested level", "entity avg. length"):
        assert rows[name]["reproduced"] == rows[name]["published"]
    assert rows["overall entity"]["reproduced"] == {"train": 46850, "dev": 4445, "test": 5580}
    assert not Path("runs").exists()
