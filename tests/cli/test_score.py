import json

import pytest
from click.testing import CliRunner

from deepexhaustive import __version__
from deepexhaustive.cli.main import main

PREDICTED = '{"text": "Tbx5 gene", "label": [[0, 4, "protein"]]}'


@pytest.fixture
def score(tmp_path):
    (gold := tmp_path / "gold").write_text("Tbx5\tB-protein\tB-DNA\ngene\tO\tI-DNA\n")
    return lambda predicted, *options: CliRunner().invoke(
        main, ["score", str(gold), "-", *options], input=predicted
    )


def test_json(score):
    report = json.loads(score(PREDICTED, "--json", "--errors").stdout)
    expected = {"gold": 2, "predicted": 1, "correct": 1, "p": 100, "r": 50, "f": 200 / 3}
    assert report["overall"] == pytest.approx(expected)
    assert report["by_type"]["DNA"]["f"] == 0
    assert [(e["kind"], e["gold"]["text"]) for e in report["errors"]] == [("missed", "Tbx5 gene")]
    assert report["signature"].endswith(f"|tokens:given|version:{__version__}")


def test_tables(score):
    lines = [" ".join(line.split()) for line in score(PREDICTED, "--errors").stdout.splitlines()]
    assert 'missed 1 gold DNA 0-9 "Tbx5 gene"' in lines
    assert "all 2 1 1 100.00 50.00 66.67" in lines
    assert lines[-1].startswith("Signature: data:")


@pytest.mark.parametrize(
    ("predicted", "cause"), [("Tbx5 gene", "plain text"), ("Tbx5\tO\ngenes\tO\n", "texts differ")]
)
def test_a_wrong_file_gets_one_line(score, predicted, cause):
    result = score(predicted)
    (line,) = (line for line in result.stderr.splitlines() if not line.startswith("read "))
    assert (result.exit_code, cause in line) == (1, True)


def test_an_error_comes_with_its_context_and_the_patterns(score):
    printed = score(PREDICTED, "--errors").stdout
    assert '"Tbx5 gene"\n    «Tbx5 gene»\n' in printed
    assert "Most frequent misses" in printed
    assert "Most frequent" not in score(PREDICTED).stdout


def test_the_page_never_takes_the_place_of_a_corpus(score, tmp_path):
    result = score(PREDICTED, "--html", str(tmp_path / "gold"))
    assert (result.exit_code, "must end in .html" in result.stderr) == (2, True)
    assert (tmp_path / "gold").read_text().startswith("Tbx5")


def test_one_file_in_conllevals_layout(cli):
    rows = "Norland B-ORG B-LOC\nBank I-ORG O\nleft O O\nEastport B-LOC B-LOC\n"
    result = cli("score", "-", "--json", input=rows)
    report = json.loads(result.stdout)
    assert [report["overall"][key] for key in ("gold", "predicted", "correct")] == [2, 2, 1]
    assert report["by_type"]["ORG"]["predicted"] == 0
    assert "last two tag columns" in result.stderr


@pytest.mark.parametrize(
    ("content", "options"), [("Tbx5 B-DNA\n", []), (PREDICTED, []), (PREDICTED, ["--from=jsonl"])]
)
def test_one_file_without_predictions_is_refused(cli, content, options):
    result = cli("score", "-", *options, input=content)
    assert (bool(result.exit_code), result.stdout) == (True, "")
    assert "predicted" in result.stderr.lower()


def test_a_bad_record_is_skipped_on_request(score):
    predicted = PREDICTED + "\n{broken\n"
    assert "--skip-bad" in score(predicted).stderr
    assert json.loads(score(predicted, "--skip-bad", "--json").stdout)["overall"]["correct"] == 1
