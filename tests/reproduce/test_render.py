"""Any table fits a terminal of 80 columns and an ACL page, with nothing lost."""

import random
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from rich.cells import cell_len

from deepexhaustive.reports.tables import Column, Table, columns
from reproduce.render import Bullets, CaptionedTable, Signatures, latex, terminal
from tests.browser import require

# The page of the ACL's style: A4, margins of 2.5 cm, two columns 0.6 cm apart, 11-point Times.
ACL = r"""\documentclass[11pt,twocolumn]{article}
\usepackage[a4paper,margin=2.5cm,columnsep=0.6cm]{geometry}
\usepackage{times}
"""
# A table that is too wide is shrunk to fit, so TeX would never complain of it by itself.
LOG_SHRINKING = r"""\let\shrunk\resizebox
\renewcommand\resizebox[3]{\sbox0{#3}\typeout{TABLE \the\wd0\space IN \the\linewidth}%
\shrunk{#1}{#2}{#3}}"""


def random_table(seed):
    dice = random.Random(seed)
    words = ["size", "=", "細胞", "a_very_long_name_that_has_no_space_in_it", "[x]", "50%"]
    numbers = range(dice.randint(1, 20))
    headers = [Column("Name"), *(Column(f"c{i}", f"Group{i // 3}") for i in numbers)]
    rows = [
        [" ".join(dice.choices(words, k=dice.randint(1, 12))), *(f"{n}.{i}9" for i in numbers)]
        for n in range(dice.randint(1, 5))
    ]
    return Table(headers, rows)


@pytest.mark.parametrize("seed", range(20))
def test_a_table_of_any_width_fits_80_columns_with_every_figure(seed):
    table = random_table(seed)
    text = terminal([CaptionedTable(table)])
    assert max(map(cell_len, text.splitlines())) <= 80
    assert {cell for row in table.rows for cell in row[1:]} <= set(text.split())
    assert not Counter("".join(row[0] for row in table.rows).replace(" ", "")) - Counter(text)


def test_a_group_spans_its_columns():
    table = Table([Column("Row"), *columns("P", "R", group="Ours")], [["a", "10.0", "20.0"]])
    lines = ["     ── Ours ──", "Row     P     R", "─" * 16, "a    10.0  20.0"]
    assert terminal([CaptionedTable(table)]).splitlines() == lines


def test_long_signatures_and_words_are_wrapped_whole():
    signature = "|".join(f"part{i}:{'x' * 20}" for i in range(6))
    lines = terminal([Signatures([signature]), Bullets(["y" * 200])]).splitlines()
    assert max(map(len, lines)) <= 80
    assert ("".join(lines[:3]), lines[0][-1]) == (signature, "|")
    assert "".join(lines).count("y") == 200


def compiled(text):
    """pdflatex's log for an ACL page with the packages that the text names."""
    require(shutil.which("pdflatex"), "pdfLaTeX")
    packages = [line[2:] for line in text.splitlines() if line.startswith(r"% \usepackage")]
    source = [
        ACL,
        *dict.fromkeys(packages),
        r"\extrafloats{50}",
        LOG_SHRINKING,
        r"\begin{document}",
        "Text.",
        text,
        r"\end{document}",
    ]
    Path("page.tex").write_text("\n".join(source), encoding="utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "page"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


def test_latex_compiles_and_fits_whatever_the_names_and_sizes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = r"*[a] \input{x} 50% & #1 $_^~" + "\x1b\0\n"
    wide = CaptionedTable(Table(columns(*"abcdefghijklmnopqrst"), [[name, *["100.0"] * 19]]), name)
    long = CaptionedTable(Table(columns("Row", "F"), [[name, "-1.0"]] * 100), "long", name)
    text = latex([wide, long])
    assert (text.count(r"\begin{table*}"), text.count(r"\begin{table}")) == (1, 3)
    log = compiled(text)
    assert not any(fault in log for fault in ("Overfull", "too large", "multiply defined"))


def test_our_tables_fit_an_acl_page_without_being_shrunk(reproduce, everything):
    Path("genia.toml").write_text('corpus = "genia"')
    Path("inside.toml").write_text('corpus = "genia"\nrepresentation = "inside"')
    files = ["genia.toml", "inside.toml"]
    commands = [["tables", "--diagnostic"], ["audit"], ["literature"], ["run", *files]]
    text = "".join(reproduce(*each, "--recorded", "--format", "latex").stdout for each in commands)
    widths = re.findall(r"TABLE ([\d.]+)pt ?IN ([\d.]+)pt", compiled(text))
    assert len(widths) == text.count(r"\begin{tabular}") > 30
    assert [(width, room) for width, room in widths if float(width) > float(room)] == []
