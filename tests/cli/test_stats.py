import json

import pytest
from click.testing import CliRunner

from deepexhaustive.cli.main import main


def stats(content, *options):
    return CliRunner().invoke(main, ["stats", "-", *options], input=content)


def test_counts():
    mentions = [{"start": 0, "end": end, "type": "x"} for end in (1, 1, 5)]
    mentions.append({"start": 0, "end": 5, "type": "y", "fragments": [[0, 1], [4, 5]]})
    result = stats(json.dumps({"text": "a b c! Next", "mentions": mentions}), "--json")
    counts = json.loads(result.stdout)
    expected = {"documents": 1, "sentences": 2, "tokens": 5, "mentions": 4, "distinct": 3}
    expected |= {"discontinuous": 1, "inner": 1, "depth": 2, "lengths": [1, 0, 1]}
    assert {key: counts[key] for key in expected} == expected
    assert counts["coverage"] == pytest.approx([100 / 3, 100 / 3, 200 / 3])
    assert "1 discontinuous" in result.stderr


def test_a_type_is_never_markup():
    rows = [line.split() for line in stats("a\tB-[/b]:cat:\x1b\nb\tO\n").stdout.splitlines()]
    assert ["[/b]:cat:\ufffd", "1", "100.00"] in rows
    assert ["1", "1", "100.00"] in rows


def test_plain_text_is_counted_with_a_warning():
    result = stats("Just words.", "--json")
    assert json.loads(result.stdout)["tokens"] == 3
    assert "reads as plain text" in result.stderr


@pytest.mark.parametrize("content", [b"", b"\x89PNG\r\n", b'{"text": "cut'])
def test_bad_input_gets_one_line(content):
    result = stats(content)
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.startswith("Error: standard input")
    assert result.stderr.count("\n") == 1


def test_the_sentences_of_raw_text_are_counted_beside_a_files_own(cli, tmp_path):
    (tmp_path / "a.conll").write_text("Myc\tB-Gene\nbinds\tO\n")
    (tmp_path / "b.txt").write_text("It binds. It blocks.")
    counts = json.loads(cli("stats", tmp_path / "a.conll", tmp_path / "b.txt", "--json").stdout)
    assert (counts["sentences"], counts["tokens"]) == (3, 8)


def test_a_file_beside_brats_is_named_once(cli, tmp_path):
    files = {"a.txt": "Myc binds.", "a.ann": "T1\tGene 0 3\tMyc\n", "b.conll": "a\tO\n"}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert cli("stats", tmp_path).stderr.count("b.conll") == 1
