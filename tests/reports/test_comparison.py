import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from deepexhaustive import Document, Error, Mention, compare, write
from deepexhaustive.reports.bootstrap import paired_test
from tests.browser import require
from tests.reports.simulated import corpus, difficulties, found, gold

RANDOM = np.random.default_rng(0)
CHANCES = difficulties(RANDOM, 40, 3)
BETTER, WORSE = found(RANDOM, CHANCES), found(RANDOM, 0.7 * CHANCES)


def test_it_is_the_paired_bootstrap_of_the_tables():
    tallies = [np.array([[(9, 9, d.sum()) for d in right]]) for right in (BETTER, WORSE)]
    expected, result = paired_test(*tallies), compare(gold(40, 3), corpus(BETTER), corpus(WORSE))
    assert result.difference == pytest.approx(100 * (BETTER.mean() - WORSE.mean()))
    assert (result.interval, result.p) == ((expected.low, expected.high), expected.p_value)
    assert "A has the higher F" in str(result)
    assert "B has the higher F" in str(compare(gold(40, 3), corpus(WORSE), corpus(BETTER)))


def test_a_system_does_not_differ_from_itself():
    result = compare(gold(40, 3), corpus(BETTER), corpus(BETTER, joined=True))
    assert (result.difference, result.interval, result.p) == (0, (0, 0), 1)
    assert "could be chance" in result._repr_html_()


def test_a_rare_type_has_a_difference_but_no_test():
    rare = Document("rare", "Myc", (Mention(0, 3, "rare"),))
    missed = replace(rare, mentions=())
    result = compare([*gold(40, 3), rare], [*corpus(BETTER), rare], [*corpus(WORSE), missed])
    assert (result.by_type["rare"].difference, result.by_type["rare"].p) == (100, None)
    assert result.by_type["x"].p < 0.01


def test_one_sentence_proves_nothing():
    result = compare(gold(1, 1), gold(1, 1), corpus([[[True, False, False]]])).as_dict()
    assert (round(result["difference"]), result["interval"], result["p"]) == (67, None, None)


def test_the_system_with_another_text_is_named():
    with pytest.raises(Error, match=r"^system B: the texts differ"):
        compare(gold(2, 1), gold(2, 1), gold(3, 1))


def test_the_command(cli, tmp_path):
    files = [tmp_path / name for name in ("gold.conll", "a.jsonl", "b.conll")]
    for path, documents in zip(files, (gold(40, 3), corpus(BETTER), corpus(WORSE)), strict=True):
        write(documents, path)
    printed = json.loads(cli("compare", *files, "--json").stdout)
    assert printed == compare(*files).as_dict()
    assert 0 < printed["interval"][0] < printed["difference"] < printed["interval"][1]
    assert f"{printed['difference']:+.2f}" in cli("compare", *files).stdout


SEEDS = {
    name: [found(RANDOM, share * CHANCES) for _ in range(seeds)]
    for name, share, seeds in (("a", 1, 3), ("b", 0.9, 2))
}


@pytest.fixture
def files(tmp_path, monkeypatch):
    """The current folder, with gold.jsonl, a-seed1.jsonl and so on."""
    monkeypatch.chdir(tmp_path)
    write(gold(40, 3), "gold.jsonl")
    for name, seeds in SEEDS.items():
        for seed, right in enumerate(seeds, 1):
            write(corpus(right), f"{name}-seed{seed}.jsonl")
    return tmp_path


def test_files_that_each_cover_the_text_are_seeds_and_get_the_test_of_experiments(cli, files):
    arguments = "gold.jsonl", "a-seed*.jsonl", "b-seed*.jsonl"
    result = compare(*arguments)
    tallies = [[[(9, 9, d.sum()) for d in right] for right in SEEDS[name]] for name in "ab"]
    expected = paired_test(*map(np.array, tallies))
    assert (result.interval, result.p) == ((expected.low, expected.high), expected.p_value)
    assert result.difference == pytest.approx(expected.value)
    scores = [100 * right.mean() for right in SEEDS["a"]]
    assert result.a.f == pytest.approx(np.mean(scores))
    assert result.a.sd["f"] == pytest.approx(np.std(scores, ddof=1))
    assert result == compare(gold(40, 3), *(list(map(corpus, SEEDS[name])) for name in "ab"))
    assert json.loads(cli("compare", *arguments, "--json").stdout) == result.as_dict()
    printed = cli("compare", *arguments).stdout
    assert "The 2 seeds of B are b-seed1.jsonl, b-seed2.jsonl." in printed
    assert f"{result.a.f:.2f} ± {result.a.sd['f']:.2f}" in printed
    assert "With one seed of B," in str(compare(*arguments[:2], "b-seed1.jsonl"))


def test_files_that_cover_parts_are_one_prediction_and_folders_of_them_are_seeds(files):
    for seed, right in enumerate(SEEDS["a"]):
        (folder := files / f"run{seed}").mkdir()
        write(corpus(right)[:20], folder / "2.jsonl")  # the order of the parts does not matter
        write(corpus(right)[20:], folder / "1.jsonl")
    for parts, whole in (("run0/*.jsonl", "a-seed1*"), ("run0", "a-seed1*"), ("run*", "a-seed*")):
        assert compare("gold.jsonl", parts, "b-*") == compare("gold.jsonl", whole, "b-*")


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_seed_that_is_cut_short_is_named(files, seed):
    write(corpus(BETTER)[:-1], f"a-seed{seed}.jsonl")
    with pytest.raises(Error, match=rf"^system A, a-seed{seed}.jsonl: the texts differ"):
        compare("gold.jsonl", "a-*", "b-*")


def test_patterns_that_the_shell_expanded_get_advice(cli, files):
    result = cli("compare", "gold.jsonl", *sorted(files.glob("*seed*")))
    assert (result.exit_code, result.stderr.endswith("put it in quotes\n")) == (1, True)


def test_latex_has_the_figures_and_compiles(cli, files):
    arguments = "compare", "gold.jsonl", "a-*", "b-*", "--types", "x=cell_line & 5%$#", "--latex"
    latex, result = cli(*arguments).stdout, compare("gold.jsonl", "a-*", "b-*", types="x")
    assert rf"cell\_line \& 5\%\$\# & 360 & {result.a.f:.2f} $\pm$ " in latex
    require(shutil.which("pdflatex"), "pdflatex")
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (files / "paper.tex").write_text(f"{preamble}\n{latex}\\end{{document}}", encoding="utf-8")
    subprocess.run(["pdflatex", "-halt-on-error", "-draftmode", "paper.tex"], check=True)
