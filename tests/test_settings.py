import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from deepexhaustive import Error
from deepexhaustive.recipes import ASSETS, load_recipe, parse_assignments
from deepexhaustive.runs.headers import BUNDLED_ENCODER
from deepexhaustive.settings import ALLOWED, Settings
from tests import manual, toy

PAGE = manual.section("training.md", "Settings")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("overlaps", "Nested"),
        ("input_dropout", 1.0),
        ("characters", "false"),
        ("characters", 0),
        ("lstm_units", True),
        ("lstm_units", 2.5),
        ("lstm_units", 10**9),
        ("learning_rate", float("nan")),
        ("threshold", 0),
        ("head", 3),
        ("max_region", [3]),
    ],
)
def test_a_wrong_value_is_refused_with_what_is_allowed(name, value):
    with pytest.raises(Error, match=f"^{name} must be {ALLOWED[name]}, not "):
        load_recipe("paper", **{name: value})


@pytest.mark.parametrize("typed", ["lstm_unit", "LSTM-units", "units_lstm"])
def test_a_misspelt_name_gets_the_nearest(typed):
    with pytest.raises(Error, match="did you mean 'lstm_units'"):
        parse_assignments([f"{typed}=3"])


def test_what_is_an_option_and_not_a_setting_is_named():
    with pytest.raises(Error, match="--vectors"):
        parse_assignments(["vectors=none"])


def test_a_recipe_in_an_unknown_users_home_is_a_missing_file():
    with pytest.raises(Error, match="No such file"):
        load_recipe("~nobody-is-called-this/mine.toml")


def test_assignments_as_people_type_them():
    typed = ["lstm_units = 300", "characters=False", "overlaps=none", "learning_rate=1e-2"]
    typed += ["threshold=None", 'representation="inside"', "input_dropout=.5"]
    found = load_recipe("tuned", hidden_units=0, **parse_assignments(typed)).settings
    assert (found.lstm_units, found.characters, found.overlaps) == (300, False, "none")
    assert (found.learning_rate, found.threshold, found.input_dropout) == (0.01, None, 0.5)
    assert found.representation == "inside"


def test_equal_settings_give_one_key_however_they_are_written():
    assert toy.job(gradient_clip=2).key == toy.job(gradient_clip=2.0).key != toy.job().key
    assert toy.job(batch_size=np.int64(8), head="paper").key == toy.job().key
    assert toy.job(head="neighbours").key != toy.job().key


def test_the_papers_recipe_is_the_defaults():
    assert load_recipe("paper").settings == Settings()


def test_a_changed_recipe_file_changes_the_key(tmp_path, monkeypatch):
    before, edited = toy.job().key, Path(shutil.copy(ASSETS / "paper.toml", tmp_path))
    monkeypatch.setattr("deepexhaustive.recipes.ASSETS", tmp_path)
    assert toy.job().key == before
    edited.write_text(edited.read_text().replace("gradient_clip = 5.0", "gradient_clip = 1.0"))
    assert toy.job().key != before


def test_the_manuals_recipe_file_as_windows_saves_it(tmp_path):
    (text,) = re.findall("```toml\n(.*?)```", PAGE, re.DOTALL)
    (tmp_path / "mine.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    recipe = load_recipe(tmp_path / "mine.toml")
    assert recipe.vectors == "none"
    changed = recipe.settings.differences(load_recipe("tuned").settings)
    assert changed == {"max_region": 6, "threshold": None}


def test_a_recipes_vectors_lie_beside_it(tmp_path):
    (tmp_path / "mine.toml").write_text('vectors = "words.bin"')
    assert load_recipe(tmp_path / "mine.toml").vectors == str(tmp_path / "words.bin")


@pytest.mark.parametrize(
    ("line", "init"), [("", BUNDLED_ENCODER), ('init = "none"', None), ('init = "mine"', "mine")]
)
def test_a_recipe_file_keeps_drops_or_replaces_the_encoder(tmp_path, line, init):
    (tmp_path / "mine.toml").write_text(f'recipe = "pretrained"\n{line}')
    assert load_recipe(tmp_path / "mine.toml").init == (init and tmp_path / init)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("\nepochs = ", "line 2"), ("epoch = 3", "'epochs'"), ('recipe = "x"', "paper, tuned")],
)
def test_a_bad_recipe_file_is_named(tmp_path, text, cause):
    (tmp_path / "mine.toml").write_text(text + "\n")
    with pytest.raises(Error, match=f"mine.toml: .*{cause}"):
        load_recipe(tmp_path / "mine.toml")


def test_the_manual_lists_every_setting_as_it_is():
    names = re.findall(r"`(\w+)`", re.search(r"^\| Setting .*", PAGE, re.MULTILINE)[0])
    assert {"paper", "tuned"} <= set(names)
    recipes = [vars(load_recipe(name).settings) for name in names]
    expected = [
        (name, str(allowed), *(str(values[name]).lower() for values in recipes))
        for name, allowed in ALLOWED.items()
    ]
    row = r"^\| `(\w+)` " + r"\| (.*?) " * (1 + len(names))
    assert re.findall(row, PAGE, re.MULTILINE) == expected
