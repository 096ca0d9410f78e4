from pathlib import Path

from deepexhaustive.training.record import Record
from experiments import levers


def test_each_record_adds_one_lever_of_the_tuned_recipe():
    for name, settings, vectors in levers.steps():
        record = Record.load(levers.record_path(name))
        assert (record.settings, record.vectors.partition("#")[0]) == (settings, vectors)
        assert "test" not in record.predictions


def test_the_docs_agree_with_the_records():
    assert levers.table() in (Path(__file__).parents[1] / "docs" / "tuned.md").read_text("utf-8")
