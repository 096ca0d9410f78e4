"""The committed records, and the figures that the README and the docs take from them."""

import os
from pathlib import Path

import pytest

from deepexhaustive.settings import RECIPES
from reproduce.pages import docs
from reproduce.pages.report import Report
from reproduce.runs import catalogue
from reproduce.runs.plan import plan
from reproduce.runs.results import Recorded
from reproduce.tables import EXPERIMENTS, PAPER

ROOT = Path(__file__).parents[2]
RESULTS = Recorded("paper")
RECORDED = [(r, name) for r in RECIPES for name in EXPERIMENTS if catalogue.record_paths(name, r)]


def test_the_readme_and_the_docs_agree_with_the_records():
    # A plot's bytes depend on matplotlib's version, so it only has to be there.
    stale = [
        str(path.relative_to(ROOT))
        for path, text in docs.generate(Report(PAPER, RESULTS), ROOT).items()
        if not path.exists() or (path.suffix == ".md" and path.read_text("utf-8") != text)
    ]
    assert not stale, f"run: {docs.COMMAND}"


@pytest.mark.parametrize(("recipe", "name"), RECORDED)
def test_records_are_of_their_experiment_and_ended_by_patience(recipe, name):
    records = RESULTS.runs(name, recipe)
    assert [record.seed for record in records] == list(range(1, len(records) + 1))
    for record in records:
        assert record.settings == catalogue.load_experiment(name, recipe).recipe.settings
        assert record.converged or recipe != "paper"


@pytest.mark.skipif("DEEPEXHAUSTIVE_DATA" not in os.environ, reason="needs GENIA and JNLPBA")
@pytest.mark.parametrize(("recipe", "name"), RECORDED)
def test_records_come_from_todays_data_and_vectors(recipe, name):
    (job,) = plan([name], recipe).values()
    assert RESULTS.runs(name, recipe)[0].key == job.key
