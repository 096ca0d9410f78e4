"""What all commands of `python -m reproduce` share."""

from pathlib import Path

import pytest

from deepexhaustive.runtime.tensors import save_tensors
from reproduce.__main__ import main


@pytest.mark.parametrize("name", main.commands)
def test_an_option_that_takes_one_value_refuses_a_second(reproduce, name):
    option = ("--to", "jsonl") if name == "export" else ("--seeds", 1)
    assert "takes one value" in reproduce(name, *option, *option, "--help", status=2).stderr


@pytest.mark.parametrize("command", ["report m.svg --recorded", "run a.toml --plot m.svg"])
def test_a_model_is_refused_as_an_output(reproduce, command):
    save_tensors(Path("m.svg"), "model", {}, {})
    assert "would overwrite a model" in reproduce(*command.split(), status=1).stderr
