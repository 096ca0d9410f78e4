from itertools import pairwise

from deepexhaustive.recipes import load_recipe
from reproduce.experiment import FOLDER
from reproduce.experiment_files import read_experiments
from reproduce.results import Recorded

LEVERS = read_experiments(sorted((FOLDER / "levers").glob("*.toml")))


def test_each_file_takes_more_from_the_tuned_recipe_than_the_one_before():
    def values(recipe, decoding):
        return vars(recipe.settings) | {"vectors": recipe.vectors, "epochs": None} | decoding

    tuned = values(load_recipe("tuned"), {}).items()
    lacking = [tuned - values(lever.recipe, lever.decoding).items() for lever in LEVERS]
    assert all(after < before for before, after in pairwise(lacking))
    assert (LEVERS[0].recipe, lacking[-1]) == (load_recipe("paper"), set())


def test_the_records_are_of_their_files_and_the_trials_hold_no_test_predictions():
    for lever in LEVERS:
        (record,) = Recorded(seeds=1).runs(lever)
        assert ("test" not in record.predictions) == lever.dev_only
