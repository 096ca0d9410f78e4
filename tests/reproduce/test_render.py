"""Any grid fits a terminal of 80 columns and an ACL page, with nothing lost."""

import random
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from rich.cells import cell_len

from reproduce.render import latex, terminal
from reproduce.render.blocks import Bullets, Code, Grid, under

# The page of the ACL's style: A4, margins of 2.5 cm, two columns 0.6 cm apart, 11-point Times.
ACL = r"""\documentclass[11pt,twocolumn]{article}
\usepackage[a4paper,margin=2.5cm,columnsep=0.6cm]{geometry}
\usepackage{times}
"""


def random_grid(seed):
    dice = random.Random(seed)
    words = ["size", "=", "細胞", "a_very_long_name_that_has_no_space_in_it", "[x]", "50%"]
    columns = range(dice.randint(1, 20))
    headers = [("", "Name"), *((f"Group{i // 3}", f"c{i}") for i in columns)]
    rows = [
        [" ".join(dice.choices(words, k=dice.randint(1, 12))), *(f"{n}.{i}9" for i in columns)]
        for n in range(dice.randint(1, 5))
    ]
    return Grid(headers, rows)


@pytest.mark.parametrize("seed", range(20))
def test_a_grid_of_any_width_fits_80_columns_with_every_figure(seed):
    grid = random_grid(seed)
    text = terminal.render([grid])
    assert max(map(cell_len, text.splitlines())) <= 80
    assert {cell for row in grid.rows for cell in row[1:]} <= set(text.split())
    assert not Counter("".join(row[0] for row in grid.rows).replace(" ", "")) - Counter(text)


def test_a_group_spans_its_columns():
    grid = Grid([("", "Row"), *under("Ours", "P", "R")], [["a", "10.0", "20.0"]])
    lines = ["     ── Ours ──", "Row     P     R", "─" * 15, "a    10.0  20.0"]
    assert terminal.render([grid]).splitlines() == lines


def test_long_signatures_and_words_are_wrapped_whole():
    signature = "|".join(f"part{i}:{'x' * 20}" for i in range(6))
    lines = terminal.render([Code(signature), Bullets(["y" * 200])]).splitlines()
    assert max(map(len, lines)) <= 80
    assert ("".join(lines[:3]), lines[0][-1]) == (signature, "|")
    assert "".join(lines).count("y") == 200


def compiled(text):
    """pdflatex's log for an ACL page with the packages that the text names."""
    packages = [line[2:] for line in text.splitlines() if line.startswith(r"% \usepackage")]
    source = [ACL, *packages, r"\begin{document}", "Text.", text, r"\end{document}"]
    Path("page.tex").write_text("\n".join(source), encoding="utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "page"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
def test_latex_compiles_and_fits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = r"*[a] \input{x} 50% & #1 $_^~"
    wide = Grid(under("", *"abcdefghijklmnopqrst"), [[name, *["100.0"] * 19]], label=name)
    long = Grid(under("", "Row", "F"), [[name, "-1.0"]] * 100, caption=name, label="tab:long")
    text = latex.render([wide, long])
    assert (text.count(r"\begin{table*}"), text.count(r"\begin{table}")) == (1, 3)
    log = compiled(text)
    assert not any(fault in log for fault in ("Overfull", "too large", "multiply defined"))
