import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from reproduce import published
from reproduce.runs import catalogue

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
    assert "not by patience: inside seed 1" in settings["notes"][-1]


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


def test_the_diagnostic_is_extra_and_marked(reproduce, commit):
    commit()
    plain, asked = table(reproduce, 2), table(reproduce, 2, "--diagnostic")
    assert plain["rows"][0]["diagnostic"] is None
    assert asked["rows"][0]["reproduced"] == plain["rows"][0]["reproduced"]
    assert asked["diagnostic_protocol"] == "gold regions only"
    assert asked["rows"][0]["diagnostic"]["r"] == 50
    text = reproduce("table2", "--recorded", "--diagnostic").stdout
    assert "not comparable with other papers" in " ".join(text.split())


@pytest.mark.parametrize(
    ("format_", "line"),
    [
        ("text", "DNA paper 92.6 58.7 71.8 65.2 ours 100.0 100.0 100.0 100.0–100.0"),
        ("markdown", "| RNA | 98.8 | 57.1 | 72.4 | 74.7 | 0.0 | 0.0 | 0.0 | 0.0–0.0 | -98.8 |"),
        ("latex", r"RNA & 98.8 & 57.1 & 72.4 & 74.7 & 0.0 & 0.0 & 0.0 & 0.0--0.0 & $-$98.8 &"),
        ("latex", r"Label & P & R & F & F\&M & P & R & F & F, 95\% & P & R & F \\"),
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


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("table7 --recorded", "no run of the paper recipe is recorded"),
        ("table2 --recorded --seeds 2", "the recorded seeds of genia are 1"),
        ("table2 --recorded --epochs 2", "exclude --recorded"),
        ("table5 --recipe tuned", "Table 5 varies the paper's recipe"),
    ],
)
def test_a_request_that_cannot_be_met_gets_one_line(reproduce, commit, arguments, message):
    commit()
    result = reproduce(*arguments.split(), status=1)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert message in result.stderr


def test_recorded_tables_need_no_corpus_and_no_heavy_library(commit, tmp_path):
    commit()
    script = (
        "import pathlib, runpy, sys\n"
        "from reproduce.runs import catalogue\n"
        f"catalogue.RECORDS = pathlib.Path({str(catalogue.RECORDS)!r})\n"
        "sys.modules.update(dict.fromkeys(['chainer', 'numba', 'gensim', 'matplotlib', 'pooch']))\n"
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
