"""The committed records, and the figures that the README and the docs take from them."""

import json
import os
from dataclasses import replace
from pathlib import Path

import pytest

from deepexhaustive.recipes import RECIPES
from reproduce.beyond import docs
from reproduce.beyond.audit import EPOCH_CAPS, Audit, DevCounts
from reproduce.beyond.diagnostic import CHOSEN
from reproduce.experiment import Options, record_paths
from reproduce.results import Row
from reproduce.tables import TABLES
from reproduce.training import make_jobs
from tests.reproduce.conftest import EXPERIMENTS

ROOT = Path(__file__).parents[2]
RECORDED = [(r, name) for r in RECIPES for name in EXPERIMENTS if record_paths(f"{r}/{name}")]


@pytest.fixture(scope="module")
def audit():
    return Audit(TABLES, Options(recorded=True))


def test_the_readme_and_the_docs_agree_with_the_records(audit):
    # A plot's bytes depend on matplotlib's version, so it only has to be there.
    stale = [
        str(path.relative_to(ROOT))
        for path, text in docs.generate(audit, ROOT).items()
        if not path.exists() or (path.suffix == ".md" and path.read_text("utf-8") != text)
    ]
    assert not stale, f"run: {docs.COMMAND}"


@pytest.mark.parametrize(("recipe", "name"), RECORDED)
def test_records_are_of_their_experiment_and_ended_by_its_rule(audit, recipe, name):
    records = audit.results.runs(EXPERIMENTS[name], recipe)
    assert [record.seed for record in records] == list(range(1, len(records) + 1))
    for record in records:
        assert record.settings == replace(EXPERIMENTS[name], base=recipe).recipe.settings
        scores, settings = [epoch.f for epoch in record.history], record.settings
        assert record.best_epoch == scores.index(max(scores)) + 1
        assert len(scores) == min(record.best_epoch + settings.patience, settings.epochs)
        assert record.converged == (len(scores) == record.best_epoch + settings.patience)


def test_no_run_of_the_papers_recipe_was_stopped_by_the_cap(audit):
    runs = [run for each in EXPERIMENTS.values() for run in audit.results.runs(each)]
    assert {run.converged for run in runs} == {True}


@pytest.mark.skipif("DEEPEXHAUSTIVE_DATA" not in os.environ, reason="needs GENIA and JNLPBA")
@pytest.mark.parametrize(("recipe", "name"), RECORDED)
def test_records_come_from_todays_data_and_vectors(audit, recipe, name):
    (job,) = make_jobs([replace(EXPERIMENTS[name], base=recipe)], Options()).values()
    assert audit.results.runs(EXPERIMENTS[name], recipe)[0].key == job.key


def test_the_chosen_hypothesis_is_the_nearest_of_all_candidates_on_dev(audit):
    assert next(iter(audit.candidates)) == CHOSEN
    assert len(audit.candidate_runs) == 7 * 2 * len(EPOCH_CAPS) * 3
    assert {row.split for fit in audit.candidates.values() for row in fit.scores} == {"dev"}


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_the_audits_records_are_the_runs_that_were_chosen(audit, name):
    experiment = EXPERIMENTS[name]
    records = audit.diagnostic.results.runs(experiment)
    assert [record.seed for record in records] == [1, 2, 3]
    for record, usual in zip(records, audit.results.runs(experiment), strict=False):
        assert record.settings == replace(usual.settings, **CHOSEN.changes)
        assert (record.data, record.vectors) == (usual.data, usual.vectors)
    if name != "jnlpba":
        counts = DevCounts.of(Row(name, experiment, "dev"), CHOSEN.frozen, records[0])
        assert DevCounts(**json.loads(json.dumps(vars(counts)))) in audit.candidate_runs
